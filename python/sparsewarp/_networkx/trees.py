"""Spanning trees, and whether a graph is a tree."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import sparsewarp as sw

from .centrality import degrees
from .components import is_connected, number_connected_components
from .converted import Converted, Degenerate, Weight, generate, graph_of, run
from .dispatch import Faster, algorithm

Edge = tuple[Any, ...]


@algorithm()
def minimum_spanning_edges(
    G: Converted, weight: Weight, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Edge]:
    return generate(kruskal(G, weight, 1, keys, data))


@algorithm()
def maximum_spanning_edges(
    G: Converted, weight: Weight, keys: bool, data: bool, ignore_nan: bool
) -> Iterator[Edge]:
    return generate(kruskal(G, weight, -1, keys, data))


@algorithm()
def minimum_spanning_tree(G: Converted, weight: Weight, ignore_nan: bool) -> Any:
    return with_only(G.original, kruskal(G, weight, 1))


@algorithm()
def maximum_spanning_tree(G: Converted, weight: Weight, ignore_nan: bool) -> Any:
    return with_only(G.original, kruskal(G, weight, -1))


def kruskal(
    G: Converted, weight: Weight, sign: int, keys: bool = True, data: bool = True
) -> list[Edge]:
    """The edges that Kruskal's algorithm takes, in its order."""
    if G.original.is_directed():
        raise Degenerate
    edges = G.lengths(weight, negative=True)
    # With its place in NetworkX's stable sort as each edge's weight, no two tie.
    ranked = edges.edges[np.argsort(sign * edges.lengths[edges.edges], kind="stable")]
    places = np.arange(len(ranked), dtype=np.float64)
    graph = graph_of(len(G), edges.tails[ranked], edges.heads[ranked], places, directed=False)
    chosen = ranked[np.sort(run(sw.spanning_forest, graph).weights).astype(np.intp)]

    rows = dict(G.original.adjacency())
    ends = zip(G.at(edges.tails[chosen]), G.at(edges.heads[chosen]), strict=True)
    if not edges.multigraph:
        return [(u, v, rows[u][v]) for u, v in ends] if data else list(ends)
    found = []
    for u, v in ends:
        key, attributes = min(rows[u][v].items(), key=lambda edge: sign * edge[1].get(weight, 1))
        found.append((u, v) + (key,) * bool(keys) + (attributes,) * bool(data))
    return found


def with_only(graph: Any, edges: list[Edge]) -> Any:
    forest = type(graph)()
    forest.graph.update(graph.graph)
    forest.add_nodes_from(graph.nodes(data=True))
    forest.add_edges_from(edges)
    return forest


@algorithm()
def is_forest(G: Converted) -> bool:
    return len(G.edges().edges) == len(G) - number_connected_components(G)


@algorithm(faster=Faster.ONCE_CONVERTED)
def is_tree(G: Converted) -> bool:
    return len(G.edges().edges) == len(G) - 1 and is_connected(G)


@algorithm()
def is_branching(G: Converted) -> bool:
    return is_forest(G) and bool(degrees(G.edges()).incoming.max() <= 1)


@algorithm(faster=Faster.ONCE_CONVERTED)
def is_arborescence(G: Converted) -> bool:
    return is_tree(G) and is_branching(G)
