"""Core numbers, and the subgraphs that they pick."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import sparsewarp as sw

from .converted import Converted, Degenerate, Indices, Node, run
from .dispatch import algorithm


@algorithm()
def core_number(G: Converted) -> dict[Node, int]:
    return G.by_node(cores_of(G))


@algorithm()
def k_core(G: Converted, k: int | None) -> Any:
    cores = cores_of(G)
    return subgraph(G, cores >= (cores.max() if k is None else k))


@algorithm()
def k_shell(G: Converted, k: int | None) -> Any:
    cores = cores_of(G)
    return subgraph(G, cores == (cores.max() if k is None else k))


@algorithm()
def k_crust(G: Converted, k: int | None) -> Any:
    cores = cores_of(G)
    return subgraph(G, cores < cores.max() if k is None else cores <= k)


@algorithm()
def k_corona(G: Converted, k: int | None) -> Any:
    cores, edges = cores_of(G), G.edges()
    k = int(cores.max()) if k is None else k
    inner_neighbours = np.bincount(edges.tails[cores[edges.heads] >= k], minlength=len(G))
    return subgraph(G, (cores == k) & (inner_neighbours == k))


def cores_of(G: Converted) -> Indices:
    edges = G.edges()
    if edges.has_self_loop:
        raise Degenerate
    if edges.undirected.merged_edges:
        raise NotImplementedError("NetworkX counts two opposite edges as two neighbours")
    return run(sw.cores, edges.undirected).cores


def subgraph(G: Converted, is_kept: NDArray[np.bool_]) -> Any:
    return G.original.subgraph(G.at(np.flatnonzero(is_kept))).copy()
