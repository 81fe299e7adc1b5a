"""A search's distances, with the order and the paths that NetworkX would have chosen.

A job finds the distances. An arc is *tight* if it lies on a shortest path, and one walk along the
tight arcs breaks every tie as NetworkX does: by the order in which its edges were added.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, cast

import networkx as nx
import numpy as np

import sparsewarp as sw

from .. import _native
from .._graphs.arcs import Floats, Positions
from .converted import Converted, Degenerate, Edges, Indices, Node, run

Lengths = dict[Node, Any]
Paths = dict[Node, list[Node]]

ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Search:
    G: Converted
    edges: Edges
    sources: list[int]
    distances: Floats

    @cached_property
    def tree(self) -> tuple[Positions, Positions]:
        """The reached vertices in order, and each vertex's parent."""
        edges = self.edges
        return _native.settle(
            edges.offsets, edges.heads, edges.weights, self.distances, self.sources, False
        )

    @property
    def order(self) -> Positions:
        return self.tree[0]

    def reached(self) -> Indices:
        """The reached vertices, for those who need no order."""
        return np.flatnonzero(self.distances < math.inf)

    def tree_edges(self) -> list[tuple[Node, Node]]:
        order, parents = self.tree
        children = order[len(self.sources) :]
        return list(zip(self.G.at(parents[children]), self.G.at(children), strict=True))

    def lengths(self) -> Lengths:
        lengths = self.edges.python_numbers(self.distances[self.order])
        lengths[: len(self.sources)] = [0] * len(self.sources)
        return dict(zip(self.G.at(self.order), lengths, strict=True))

    def paths(self, backwards: bool = False) -> Paths:
        paths = {source: [source] for source in self.G.at(self.sources)}
        for parent, child in self.tree_edges():
            paths[child] = [child, *paths[parent]] if backwards else [*paths[parent], child]
        return paths

    def length_to(self, target: Node) -> Any:
        position = self.reached_position(target)
        if position in self.sources:
            return 0
        return self.edges.python_numbers(self.distances[[position]])[0]

    def path_to(self, target: Node) -> list[Node]:
        return self.G.at(self.route_to(target))

    def route_to(self, target: Node) -> list[int]:
        route, parents = [self.reached_position(target)], self.tree[1]
        while (parent := parents.item(route[-1])) != route[-1]:
            route.append(parent)
        return route[::-1]

    def reached_position(self, target: Node) -> int:
        position = self.G.position(target)
        if self.distances[position] == math.inf:
            raise nx.NetworkXNoPath(f"No path leads to {target}.")
        return position

    def without_ties(self, target: Node | None = None) -> Self:
        """Declines unless the paths, or that to ``target``, are the only shortest ones."""
        arcs = np.flatnonzero(self.distances[self.edges.tails] < math.inf)
        tails, heads = self.edges.tails[arcs], self.edges.heads[arcs]
        before, step = self.distances[tails], self.edges.lengths[arcs]
        # NetworkX may add a path's weights in another order.
        slack = 0 if self.edges.numbers == "whole" else ROUNDING * (np.abs(before) + np.abs(step))
        is_tight = np.abs(before + step - self.distances[heads]) <= slack
        tied = heads[is_tight & (tails != self.tree[1][heads]) & (tails != heads)]
        if (tied if target is None else np.intersect1d(tied, self.route_to(target))).size:
            raise NotImplementedError("shortest paths tie, and NetworkX may choose another")
        return self

    def predecessors(self, cutoff: float | None = None) -> Paths:
        """Each vertex's tight arcs. Vertices come in the order in which they were first seen."""
        edges, rank = self.edges, np.empty(len(self.G), dtype=np.intp)
        rank[self.order] = np.arange(len(self.order))
        offers = self.distances[edges.tails] + edges.lengths
        is_followed = (offers < math.inf) & (self.distances[edges.heads] < math.inf)
        arcs = np.flatnonzero(is_followed if cutoff is None else is_followed & (offers <= cutoff))
        arcs = arcs[np.argsort(rank[edges.tails[arcs]], kind="stable")]
        seen = dict.fromkeys(self.sources + edges.heads[arcs].tolist())
        found: Paths = {node: [] for node in self.G.at(list(seen))}

        arcs = arcs[offers[arcs] == self.distances[edges.heads[arcs]]]
        tight = zip(self.G.at(edges.tails[arcs]), self.G.at(edges.heads[arcs]), strict=True)
        for tail, head in dict.fromkeys(tight) if edges.multigraph else tight:
            found[head].append(tail)
        return found


def search(
    G: Converted,
    edges: Edges,
    sources: Any,
    target: Node | None = None,
    cutoff: float | None = None,
) -> Search:
    """Searches from some nodes, no farther than ``cutoff``, and at least as far as ``target``."""
    starts = list(dict.fromkeys(G.positions_of(sources)))
    if not starts:
        raise Degenerate
    end = None if target is None else G.position(target)
    if edges.weights is None:
        depth = int(max(cutoff, 0)) if cutoff is not None and cutoff < len(G) else None
        levels = run(sw.bfs, edges.graph, starts, target=end, max_depth=depth).levels
        return Search(G, edges, starts, np.where(levels < 0, math.inf, levels))
    try:
        distances = run(sw.shortest_paths, edges.graph, starts, target=end).distances
    except sw.NegativeCycleError as error:
        node = G.nodes[cast(int, error.vertex)]
        raise nx.NetworkXUnbounded(f"Negative cycle through node {node}.") from None
    if cutoff is not None:
        distances = np.where(distances > cutoff, math.inf, distances)
        distances[starts] = 0
    return Search(G, edges, starts, cast(Floats, distances))


def hops(G: Converted, source: Node, limit: float | None = None, reverse: bool = False) -> Search:
    return search(G, G.edges(reverse=reverse), [source], cutoff=whole_hops(limit))


def whole_hops(limit: float | None) -> float | None:
    """A breadth-first search goes on while its depth is below the limit."""
    return math.ceil(limit) if limit is not None and math.isfinite(limit) else limit


def from_each(
    G: Converted, edges: Edges, cutoff: float | None = None
) -> Iterator[tuple[Node, Search]]:
    return ((node, search(G, edges, [node], cutoff=cutoff)) for node in G.positions)
