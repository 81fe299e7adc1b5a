"""Components of a table of edges. Each partition shrinks to a forest, and forests merge."""

from collections.abc import Hashable
from typing import NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import delayed
from distributed import Client
from numpy.typing import NDArray

from .._graphs import structure
from .._graphs.graph import Graph
from ._cluster import Cluster, Device, device_here, merged
from ._edges import edge_table


class Forest(NamedTuple):
    ids: pd.Series
    """In ascending order."""
    roots: NDArray[np.int32]
    """For each vertex, the position of the first that it is joined to."""


def _numbered(columns: list[pd.Series]) -> tuple[pd.Series, list[NDArray[np.intp]]]:
    positions, ids = pd.factorize(pd.concat(columns), sort=True)
    return pd.Series(ids), np.split(positions, np.cumsum([len(column) for column in columns[:-1]]))


def _joined(ids: pd.Series, ends: list[NDArray[np.intp]], device: Device) -> Forest:
    graph = Graph.from_edges(ends[0], ends[1], directed=False, ids=range(len(ids)))
    return Forest(ids, structure.components(graph, device=device_here(device)).labels)


def _forest(edges: pd.DataFrame, device: Device) -> Forest:
    return _joined(*_numbered([edges["source"], edges["target"]]), device)


def _merge(forests: list[Forest], device: Device) -> Forest:
    if len(forests) == 1:
        return forests[0]
    ids, vertices = _numbered([forest.ids for forest in forests])
    roots = [own[forest.roots] for own, forest in zip(vertices, forests, strict=True)]
    return _joined(ids, [np.concatenate(vertices), np.concatenate(roots)], device)


def components(
    edges: dd.DataFrame,
    source: Hashable = "source",
    target: Hashable = "target",
    *,
    device: Device = "auto",
    client: Client | None = None,
) -> pd.Series:
    """Give each vertex the least id in its component, by ascending id. Directions are ignored.

    The edges are read once, a partition at a time. Their ids are all integers or all strings.
    """
    partitions = edge_table(edges, source, target).to_delayed()
    forests = [delayed(_forest)(partition, device) for partition in partitions]
    forest = merged(forests, lambda groups: [delayed(_merge)(group, device) for group in groups])
    with Cluster(client) as cluster:
        [(ids, roots)] = cluster.gather(cluster.compute([forest]))
    return pd.Series(ids.array.take(roots), pd.Index(ids, name="vertex"), name="component")
