"""Breadth-first searches, and what they reach."""

import math
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np

import sparsewarp as sw

from .converted import Converted, Node, generate, run
from .dispatch import Faster, algorithm
from .search import hops, search

traversal = algorithm(faster=Faster.ONCE_CONVERTED, narrowed_by=("depth_limit",))


@traversal
def bfs_edges(
    G: Converted, source: Node, reverse: bool, depth_limit: int | None
) -> Iterator[tuple[Node, Node]]:
    return generate(hops(G, source, depth_limit, reverse).tree_edges())


@traversal
def generic_bfs_edges(
    G: Converted, source: Node, depth_limit: int | None
) -> Iterator[tuple[Node, Node]]:
    return bfs_edges(G, source, False, depth_limit)


@traversal
def bfs_tree(G: Converted, source: Node, reverse: bool, depth_limit: int | None) -> Any:
    edges, tree = bfs_edges(G, source, reverse, depth_limit), nx.DiGraph()
    tree.add_node(source)
    tree.add_edges_from(edges)
    return tree


@traversal
def bfs_predecessors(
    G: Converted, source: Node, depth_limit: int | None
) -> Iterator[tuple[Node, Node]]:
    return ((child, parent) for parent, child in bfs_edges(G, source, False, depth_limit))


@traversal
def bfs_successors(
    G: Converted, source: Node, depth_limit: int | None
) -> Iterator[tuple[Node, list[Node]]]:
    by_parent = groupby(bfs_edges(G, source, False, depth_limit), itemgetter(0))
    families = [(parent, [child for _, child in edges]) for parent, edges in by_parent]
    return generate(families or [(source, [])])


@algorithm(faster=Faster.ONCE_CONVERTED)
def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Node]]:
    found = search(G, G.edges(), [sources] if sources in G.original else set(sources))
    return generate(G.runs(found.order, found.distances))


@algorithm(faster=Faster.NEVER)
def descendants_at_distance(G: Converted, source: Node, distance: int) -> set[Node]:
    found = hops(G, source, distance)
    reached = found.reached()
    return set(G.at(reached[found.distances[reached] == distance]))


@algorithm(faster=Faster.ONCE_CONVERTED)
def descendants(G: Converted, source: Node) -> set[Node]:
    return set(G.at(hops(G, source).reached())) - {source}


@algorithm(faster=Faster.ONCE_CONVERTED)
def ancestors(G: Converted, source: Node) -> set[Node]:
    return set(G.at(hops(G, source, reverse=True).reached())) - {source}


@algorithm(faster=Faster.NEVER)
def has_path(G: Converted, source: Node, target: Node) -> bool:
    end = G.position(target)
    return bool(search(G, G.edges(), [source], target).distances[end] < math.inf)


@algorithm(faster=Faster.NEVER)
def is_bipartite(G: Converted) -> bool:
    edges = G.edges()
    roots = np.unique(run(sw.components, edges.undirected).labels)
    sides = run(sw.bfs, edges.undirected, roots).levels % 2
    return bool((sides[edges.tails] != sides[edges.heads]).all())
