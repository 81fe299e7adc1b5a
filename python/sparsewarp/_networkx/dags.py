"""Directed acyclic graphs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import sparsewarp as sw

from .. import _native
from .._graphs.arcs import Positions
from .converted import Converted, Degenerate, Edges, Indices, Node, Weight, generate, run
from .dispatch import Faster, algorithm
from .distances import is_one_piece
from .search import hops, search


@algorithm(faster=Faster.ONCE_CONVERTED)
def has_cycle(G: Converted) -> bool:
    if not G.original.is_directed():
        raise Degenerate
    try:
        run(sw.topological_order, G.edges().graph)
    except sw.CycleError:
        return True
    return False


@algorithm(faster=Faster.ONCE_CONVERTED)
def is_directed_acyclic_graph(G: Converted) -> bool:
    return not has_cycle(G)


@algorithm()
def topological_sort(G: Converted) -> Iterator[Node]:
    return generate(G.at(in_order(G.edges(), generations_of(G.edges()))))


@algorithm()
def topological_generations(G: Converted) -> Iterator[list[Node]]:
    generations = generations_of(G.edges())
    return generate(G.runs(in_order(G.edges(), generations), generations))


@algorithm()
def dag_longest_path_length(G: Converted, weight: Weight) -> Any:
    edges = G.lengths(weight, negative=True)
    generations = generations_of(edges)
    if edges.weights is None:
        return int(generations.max())
    negated = search(G, replace(edges, weights=-edges.weights), G.positions).distances
    return edges.python_numbers(-negated.min(keepdims=True))[0] or 0


@algorithm()
def is_aperiodic(G: Converted) -> bool:
    edges = G.edges()
    if not edges.directed or not is_one_piece(edges):
        raise Degenerate
    levels = hops(G, G.nodes[0]).distances.astype(np.int64)
    return bool(np.gcd.reduce(levels[edges.tails] + 1 - levels[edges.heads]) == 1)


def generations_of(edges: Edges) -> Indices:
    if not edges.directed:
        raise Degenerate
    try:
        return run(sw.topological_order, edges.graph).generations
    except sw.CycleError:
        raise Degenerate from None


def in_order(edges: Edges, generations: Indices) -> Positions:
    """Within a generation, NetworkX lists a node when it has passed the last edge to it."""
    first, depths = np.flatnonzero(generations == 0).tolist(), generations.astype(np.float64)
    return _native.settle(edges.offsets, edges.heads, None, depths, first, True)[0]
