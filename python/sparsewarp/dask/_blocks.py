"""A graph's adjacency matrix as a square grid of blocks, which stay on the workers.

A hash of its id puts each vertex in one of the *strips*, where it is numbered. The block in row i
and column j has the arcs from strip j to strip i. So a product with a block takes one strip of a
vector and adds to another, and no worker needs a whole vector or all the ids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Future
from numpy.typing import NDArray

from .._graphs.graph import Duplicates, Graph
from .._sensing.arguments import Numbers
from .._sensing.operator import Matrix, back_project, measure
from ._cluster import FAN_IN, Cluster, Device, Held, Places, device_here, size_as_matrix

Block: TypeAlias = Held[Matrix | None]
# A block without arcs gives the number 0, which saves sending a vector.
Product: TypeAlias = Numbers | float
# For each strip, a few products.
Terms: TypeAlias = list[list[Future]]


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


def _strip_ids(targets: list[pd.Series], sources: list[pd.Series]) -> pd.Series:
    return pd.concat([*targets, *sources]).drop_duplicates().sort_values(ignore_index=True)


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
    return Held(Matrix(matrix), size_as_matrix(matrix))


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
        arcs = edges.map_partitions(_arcs, directed, strips, enforce_metadata=False)
        shuffled = arcs.set_index(
            "block", divisions=list(range(strips**2 + 1)), shuffle_method="p2p"
        )
        tables = cluster.partitions(shuffled)
        places = cluster.beside(tables)
        sources, targets = (
            cluster.map(partial(_ends, end=end), places, tables) for end in ("source", "target")
        )
        ends = _rows(targets, strips), _columns(sources, strips)
        ids = cluster.map(_strip_ids, places[::strips], *ends)
        row_ids = [strip for strip in ids for _ in range(strips)]
        build = partial(_block, duplicates=duplicates)
        return cls(cluster, device, ids, cluster.map(build, places, tables, row_ids, ids * strips))

    def outgoing(self) -> Terms:
        """What adds up to each vertex's outgoing weight."""
        places, strips = self.cluster.beside(self.blocks), len(self.ids)
        products = self.cluster.map(partial(_outgoing, device=self.device), places, self.blocks)
        return self._folded(_columns(products, strips), _columns(places, strips))

    def pull(self, sent: list[Future]) -> tuple[Places, Terms]:
        """A worker of each row, and what adds up to all that arrives at each vertex."""
        places, strips = self.cluster.beside(self.blocks), len(self.ids)
        task = partial(_pull, device=self.device)
        products = self.cluster.map(task, places, self.blocks, sent * strips)
        return places[::strips], self._folded(_rows(products, strips), _rows(places, strips))

    def _folded(self, terms: Terms, places: list[Places]) -> Terms:
        """Add up neighbours where they lie, until one worker can take the rest."""
        while len(terms[0]) > FAN_IN:
            places = [line[::FAN_IN] for line in places]
            groups = [_rows(line, FAN_IN) for line in terms]
            terms = list(map(partial(self.cluster.map, sum), places, groups))
        return terms


def _rows(cells: Sequence[Any], side: int) -> list[Any]:
    return [cells[first : first + side] for first in range(0, len(cells), side)]


def _columns(cells: Sequence[Any], side: int) -> list[Any]:
    return [cells[first::side] for first in range(side)]
