"""A NetworkX graph's edges as arrays, in the order in which NetworkX meets them."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native

Positions = NDArray[np.uint32]
Floats = NDArray[np.float64]
Numbers = Literal["whole", "float", "other"]


@dataclass(frozen=True, eq=False)
class Arcs:
    """Compressed rows. An undirected edge is in the rows of both its ends.

    Parallel edges lie side by side. ``weights`` is None if every edge counts 1. ``numbers`` says
    what Python's sums of the weights are: ints, floats, or others that a float may not hold.
    """

    directed: bool
    offsets: NDArray[np.uintp]
    heads: Positions
    weights: Floats | None = None
    numbers: Numbers = "whole"

    @classmethod
    def of(cls, graph: Any, positions: dict[Hashable, int], weight: Hashable | None) -> Self:
        """Lists ``graph``, whose nodes are the keys of ``positions``, in their order."""
        rows = dict(graph.adjacency())
        listed = _native.list_arcs(rows, positions, weight, graph.is_multigraph())
        return cls(graph.is_directed(), *listed)

    @property
    def vertex_count(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def tails(self) -> Positions:
        vertices = np.arange(self.vertex_count, dtype=np.uint32)
        return vertices.repeat(np.diff(self.offsets).astype(np.intp))

    @cached_property
    def edges(self) -> NDArray[np.intp]:
        """One arc for each edge, in the order of NetworkX's ``edges``."""
        if self.directed:
            return np.arange(len(self.heads))
        return np.flatnonzero(self.tails <= self.heads)

    def build(self, duplicates: str, drop_self_loops: bool = False) -> _native.Graph:
        tails, heads = self.tails.take(self.edges), self.heads.take(self.edges)
        weights = None if self.weights is None else self.weights.take(self.edges)
        building = (self.directed, duplicates, drop_self_loops)
        return _native.Graph.from_edges(self.vertex_count, tails, heads, weights, building)
