"""A graph's adjacency matrix as a square grid of blocks, which stay on the workers.

A hash of its id puts each vertex in one of the *strips*, where it is numbered. The block in row i
and column j has the arcs from strip j to strip i. So a product with a block takes one strip of a
vector and adds to another, and no worker needs a whole vector or all the ids.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Future, futures_of
from numpy.typing import NDArray

from .. import back_project, measure
from .._graphs.graph import Duplicates, Graph
from ..operators import Matrix
from ._cluster import Cluster, Device, Held, Places, device_here

Block: TypeAlias = Held[Matrix | None]
# A block without arcs gives the number 0, which saves sending a vector.
Product: TypeAlias = NDArray[np.float64] | float

# An index and a value, by rows and again by columns.
_BYTES_PER_ARC = 24


def _arcs(edges: pd.DataFrame, directed: bool, strips: int) -> pd.DataFrame:
    if not directed:
        back = edges[edges["source"] != edges["target"]]
        back = back.rename(columns={"source": "target", "target": "source"})
        edges = pd.concat([edges, back], ignore_index=True)
    row, column = (
        pd.util.hash_pandas_object(edges[end], index=False) % strips for end in ("target", "source")
    )
    return edges.assign(block=(row * strips + column).astype(np.int32))


def _ends(arcs: pd.DataFrame, end: str) -> pd.Series:
    return arcs[end].drop_duplicates().reset_index(drop=True)


def _strip_ids(ends: list[pd.Series]) -> pd.Series:
    return pd.concat(ends).drop_duplicates().sort_values(ignore_index=True)


def _block(
    arcs: pd.DataFrame, targets: pd.Series, sources: pd.Series, duplicates: Duplicates
) -> Block:
    if arcs.empty:
        return Held(None, 0)
    shape = len(targets), len(sources)
    # Each task makes its own indexes, since threads cannot share one.
    rows = pd.Index(targets).get_indexer(arcs["target"])
    columns = pd.Index(sources).get_indexer(arcs["source"])
    matrix = Graph.from_edges(
        rows, columns, arcs.get("weight"), ids=range(max(shape)), duplicates=duplicates
    ).to_scipy()
    matrix.resize(shape)
    return Held(Matrix(matrix), _BYTES_PER_ARC * matrix.nnz + 4 * sum(shape))


def _outgoing(block: Block, device: Device) -> Product:
    if (matrix := block.value) is None:
        return 0.0
    return back_project(matrix, np.ones(matrix.shape[0]), device=device_here(device))


def _pull(block: Block, sent: NDArray[np.float64], device: Device) -> Product:
    return 0.0 if block.value is None else measure(block.value, sent, device=device_here(device))


@dataclass
class Grid:
    cluster: Cluster
    device: Device
    ids: list[Future]
    """Those of each strip, in ascending order."""
    blocks: list[Future]
    """Row after row."""

    @classmethod
    def of(
        cls,
        cluster: Cluster,
        device: Device,
        edges: dd.DataFrame,
        directed: bool,
        duplicates: Duplicates,
        strips: int,
    ) -> "Grid":
        """Shuffle an `edge_table` into blocks. That brings an edge and its repeats together."""
        count = strips * strips
        arcs = edges.map_partitions(_arcs, directed, strips, enforce_metadata=False)
        shuffled = arcs.set_index("block", divisions=list(range(count + 1)), shuffle_method="p2p")
        tables = sorted(futures_of(cluster.client.persist(shuffled)), key=lambda table: table.key)
        places = cluster.evenly(count)
        sources, targets = (
            cluster.map(partial(_ends, end=end), places, tables) for end in ("source", "target")
        )
        ends = [[*row, *column] for row, column in zip(_rows(targets, strips), _columns(sources, strips), strict=True)]
        ids = cluster.map(_strip_ids, places[::strips], ends)
        row_ids = [strip for strip in ids for _ in range(strips)]
        build = partial(_block, duplicates=duplicates)
        return cls(cluster, device, ids, cluster.map(build, places, tables, row_ids, ids * strips))

    def outgoing(self) -> list[list[Future]]:
        """For each strip, the terms of its vertices' outgoing weights."""
        task = partial(_outgoing, device=self.device)
        terms = self.cluster.map(task, self.cluster.beside(self.blocks), self.blocks)
        return _columns(terms, len(self.ids))

    def pull(self, sent: list[Future]) -> tuple[Places, list[list[Future]]]:
        """For each strip, a worker of its row, and the terms of what arrives along the arcs."""
        places, strips = self.cluster.beside(self.blocks), len(self.ids)
        task = partial(_pull, device=self.device)
        terms = self.cluster.map(task, places, self.blocks, sent * strips)
        return places[::strips], _rows(terms, strips)


def _rows(cells: list[Any], side: int) -> list[list[Any]]:
    return [cells[first : first + side] for first in range(0, len(cells), side)]


def _columns(cells: list[Any], side: int) -> list[list[Any]]:
    return [cells[first::side] for first in range(side)]
