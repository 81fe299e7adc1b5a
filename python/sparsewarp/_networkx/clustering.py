"""Triangles and clustering coefficients, without direction or weights."""

from typing import Any

import numpy as np

import sparsewarp as sw

from .converted import Converted, Degenerate, Indices, run
from .dispatch import algorithm, undirected


@algorithm(narrowed_by=("nodes",))
def triangles(G: Converted, nodes: Any) -> Any:
    if nodes is not None and G.original.is_multigraph():
        raise Degenerate
    return G.select(G.by_node(run(sw.triangles, G.edges().graph).per_vertex), nodes)


@algorithm(undirected, narrowed_by=("nodes",))
def clustering(G: Converted, nodes: Any) -> Any:
    closed, pairs = neighbour_pairs(G)
    shares = (closed / np.maximum(pairs, 1)).tolist()
    return G.select(G.by_node([share or 0 for share in shares]), nodes)


@algorithm(undirected, narrowed_by=("nodes",))
def average_clustering(G: Converted, nodes: Any, count_zeros: bool) -> float:
    shares: list[float] = [share for share in clustering(G, nodes).values() if share or count_zeros]
    return sum(shares) / len(shares)


@algorithm(undirected)
def transitivity(G: Converted) -> float:
    closed, pairs = (int(counts.sum()) for counts in neighbour_pairs(G))
    return closed / pairs if closed else 0


def neighbour_pairs(G: Converted) -> tuple[Indices, Indices]:
    """For each node, the pairs of its neighbours that have an edge, and all their pairs."""
    if G.original.is_multigraph():
        raise Degenerate
    edges = G.edges()
    neighbours = np.bincount(edges.tails[edges.tails != edges.heads], minlength=len(G))
    return run(sw.triangles, edges.graph).per_vertex, neighbours * (neighbours - 1) // 2
