"""Measures of all the distances in a graph."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

import sparsewarp as sw

from .._graphs.arcs import Floats
from .converted import Converted, Degenerate, Edges, Node, Weight, run
from .dispatch import Faster, algorithm
from .search import search
from .trees import is_tree

MOST_FOR_A_MATRIX = 2048
METHODS = (None, "unweighted", "dijkstra", "bellman-ford", "floyd-warshall", "floyd-warshall-numpy")


@algorithm(faster=Faster.UNLESS_TINY, narrowed_by=("v",))
def eccentricity(G: Converted, v: Any, weight: Weight) -> Any:
    edges = G.lengths(weight)
    nodes = [v] if v in G.original else list(G.original.nbunch_iter(v))
    if v is None and len(G) <= MOST_FOR_A_MATRIX:
        # Floyd-Warshall would add a path's weights in another order.
        rows = run(sw.all_pairs, edges.graph, method="repeated").distances
        farthest = rows.max(axis=1)
        if np.isinf(farthest).any():
            raise Degenerate
    else:
        farthest = np.array([farthest_from(G, edges, node) for node in nodes])
    found = dict(zip(nodes, edges.python_numbers(farthest), strict=True))
    return found[v] if v in G.original else found


@algorithm(faster=Faster.UNLESS_TINY)
def diameter(G: Converted, weight: Weight) -> Any:
    return max(eccentricity(G, None, weight).values())


@algorithm(faster=Faster.UNLESS_TINY)
def radius(G: Converted, weight: Weight) -> Any:
    return min(eccentricity(G, None, weight).values())


@algorithm(faster=Faster.UNLESS_TINY)
def periphery(G: Converted, weight: Weight) -> list[Node]:
    return nodes_with(max, eccentricity(G, None, weight))


@algorithm(faster=Faster.UNLESS_TINY)
def center(G: Converted, weight: Weight) -> list[Node]:
    leave_trees(G, weight)
    return nodes_with(min, eccentricity(G, None, weight))


@algorithm(faster=Faster.UNLESS_TINY)
def barycenter(G: Converted, weight: Weight) -> list[Node]:
    leave_trees(G, weight)
    edges = G.lengths(weight, reverse=True)
    if edges.numbers != "whole":
        raise NotImplementedError("rounding decides which sums of floats tie")
    if not is_one_piece(edges):
        raise Degenerate
    return nodes_with(min, G.by_node(summed_distances(edges)))


@algorithm(faster=Faster.UNLESS_TINY)
def average_shortest_path_length(G: Converted, weight: Weight, method: str | None) -> float:
    edges = G.lengths(None if method == "unweighted" else weight)
    if method not in METHODS or len(G) == 1 or not is_one_piece(edges):
        raise Degenerate
    return float(summed_distances(edges).sum()) / (len(G) * (len(G) - 1))


@algorithm(faster=Faster.UNLESS_TINY)
def wiener_index(G: Converted, weight: Weight) -> float:
    edges = G.lengths(weight)
    if not is_one_piece(edges):
        return math.inf
    total: float = sum(edges.python_numbers(summed_distances(edges)))
    return total if edges.directed else total / 2


@algorithm(faster=Faster.UNLESS_TINY)
def harmonic_diameter(G: Converted, weight: Weight) -> float:
    total = summed_reciprocals(G.lengths(weight))
    if total == 0:
        raise Degenerate
    return len(G) * (len(G) - 1) / total


@algorithm(faster=Faster.UNLESS_TINY)
def global_efficiency(G: Converted) -> float:
    return summed_reciprocals(G.edges()) / (len(G) * (len(G) - 1)) if len(G) > 1 else 0


def farthest_from(G: Converted, edges: Edges, node: Node) -> float:
    farthest = float(search(G, edges, [node]).distances.max())
    if farthest == math.inf:
        raise Degenerate
    return farthest


def nodes_with(extreme: Callable[[Iterable[Any]], Any], values: dict[Node, Any]) -> list[Node]:
    wanted = extreme(values.values())
    return [node for node, value in values.items() if value == wanted]


def leave_trees(G: Converted, weight: Weight) -> None:
    """NetworkX finds the middle of a tree in linear time, and in an order of its own."""
    if weight is None and not G.original.is_directed() and is_tree(G):
        raise Degenerate


def is_one_piece(edges: Edges) -> bool:
    return run(sw.strong_components, edges.graph).count == 1


def summed_distances(edges: Edges) -> Floats:
    """The sum of the distances to each vertex, where all reach each other."""
    closeness = run(sw.closeness, edges.graph, weighted=True).scores
    others = edges.vertex_count - 1
    sums: Floats = np.divide(others, closeness, out=np.zeros(others + 1), where=closeness > 0)
    if edges.numbers != "whole":
        return sums
    if sums.max() >= 2.0**48:
        raise NotImplementedError("floats cannot hold the sums of these distances")
    return np.rint(sums)


def summed_reciprocals(edges: Edges) -> float:
    return float(run(sw.harmonic, edges.graph, weighted=True).scores.sum())
