"""Shortest paths where weights may be negative.

The order in which NetworkX's Bellman-Ford meets the nodes does not follow from their distances.
So with weights, tied paths are declined, and the keys of a dict may come in another order.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import networkx as nx
import numpy as np

import sparsewarp as sw

from .._graphs.arcs import Floats
from .converted import Converted, Degenerate, Edges, Node, Weight, run
from .dispatch import Faster, algorithm
from .search import Lengths, Paths, Search, from_each, search


def bellman_ford(G: Converted, source: Node, target: Node | None, weight: Weight) -> Search:
    if source == target:
        raise Degenerate
    return search(G, G.lengths(weight, negative=True), [source], target)


def decided(found: Search, target: Node | None) -> Search:
    # Without weights, Bellman-Ford is a breadth-first search.
    return found if found.edges.weights is None else found.without_ties(target)


@algorithm()
def bellman_ford_path(G: Converted, source: Node, target: Node, weight: Weight) -> list[Node]:
    return decided(bellman_ford(G, source, target, weight), target).path_to(target)


@algorithm()
def bellman_ford_path_length(G: Converted, source: Node, target: Node, weight: Weight) -> Any:
    return bellman_ford(G, source, target, weight).length_to(target)


@algorithm()
def single_source_bellman_ford(
    G: Converted, source: Node, target: Node | None, weight: Weight
) -> tuple[Any, Any]:
    found = decided(bellman_ford(G, source, target, weight), target)
    if target is None:
        return found.lengths(), found.paths()
    return found.length_to(target), found.path_to(target)


@algorithm()
def single_source_bellman_ford_path(G: Converted, source: Node, weight: Weight) -> Paths:
    return decided(bellman_ford(G, source, None, weight), None).paths()


@algorithm()
def single_source_bellman_ford_path_length(G: Converted, source: Node, weight: Weight) -> Lengths:
    return bellman_ford(G, source, None, weight).lengths()


@algorithm(faster=Faster.UNLESS_TINY)
def all_pairs_bellman_ford_path_length(
    G: Converted, weight: Weight
) -> Iterator[tuple[Node, Lengths]]:
    searches = from_each(G, G.lengths(weight, negative=True))
    return ((node, found.lengths()) for node, found in searches)


@algorithm()
def negative_edge_cycle(G: Converted, weight: Weight, heuristic: bool) -> bool:
    try:
        search(G, G.lengths(weight, negative=True), G.positions)
    except nx.NetworkXUnbounded:
        return True
    return False


@algorithm(faster=Faster.UNLESS_TINY)
def johnson(G: Converted, weight: Weight) -> dict[Node, Paths]:
    edges = G.lengths(weight, negative=True)
    if edges.has_negative_weight:
        potentials = search(G, edges, G.positions).distances
        if edges.numbers != "whole":
            raise NotImplementedError("rounding decides NetworkX's order with negative floats")
        rises = potentials[edges.heads] - potentials[edges.tails]
        edges = replace(edges, weights=edges.lengths - rises)
    return {node: found.paths() for node, found in from_each(G, edges)}


def distance_matrix(edges: Edges) -> Floats:
    try:
        return cast(Floats, run(sw.all_pairs, edges.graph).distances)
    except sw.NegativeCycleError:
        raise NotImplementedError("with a negative cycle, there are no distances") from None


@algorithm(faster=Faster.UNLESS_TINY)
def floyd_warshall_numpy(G: Converted, nodelist: Sequence[Node] | None, weight: Weight) -> Floats:
    if nodelist is None:
        return distance_matrix(G.edges(weight))
    order = G.positions_of(nodelist)
    if sorted(order) != list(range(len(G))):
        raise Degenerate
    return distance_matrix(G.edges(weight))[np.ix_(order, order)]


@algorithm(faster=Faster.UNLESS_TINY)
def floyd_warshall(G: Converted, weight: Weight) -> dict[Node, Lengths]:
    edges = G.lengths(weight, negative=True)
    matrix = distance_matrix(edges)
    # A row starts with its own node, and then that node's edges as `G.edges` lists them.
    rows: dict[Node, Lengths] = {
        node: defaultdict(lambda: math.inf, {node: 0}) for node in G.positions
    }
    tails, heads = G.at(edges.tails[edges.edges]), G.at(edges.heads[edges.edges])
    for tail, head in zip(tails, heads, strict=True):
        rows[tail][head] = None
        if not edges.directed:
            rows[head][tail] = None
    for (node, row), distances in zip(rows.items(), matrix, strict=True):
        row.update(G.by_node(distances))
        if edges.weights is not None:
            reached = np.flatnonzero(distances < math.inf)
            row.update(zip(G.at(reached), edges.python_numbers(distances[reached]), strict=True))
        row[node] = 0
    return rows
