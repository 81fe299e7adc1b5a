"""Connected, weak, strong and attracting components."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import sparsewarp as sw

from .. import _native
from .converted import Converted, Indices, Node, generate, graph_of, run
from .dispatch import Faster, algorithm
from .search import hops

one_pass = algorithm(faster=Faster.ONCE_CONVERTED)


@one_pass
def connected_components(G: Converted) -> Iterator[set[Node]]:
    return generate(G.groups(run(sw.components, G.edges().graph).labels))


@one_pass
def number_connected_components(G: Converted) -> int:
    return run(sw.components, G.edges().graph).count


@one_pass
def is_connected(G: Converted) -> bool:
    return number_connected_components(G) == 1


@one_pass
def node_connected_component(G: Converted, n: Node) -> set[Node]:
    return set(G.at(hops(G, n).reached()))


@one_pass
def weakly_connected_components(G: Converted) -> Iterator[set[Node]]:
    return connected_components(G)


@one_pass
def number_weakly_connected_components(G: Converted) -> int:
    return number_connected_components(G)


@one_pass
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)


@algorithm()
def strongly_connected_components(G: Converted) -> Iterator[set[Node]]:
    return generate(G.groups(strong_numbers(G)))


@algorithm()
def number_strongly_connected_components(G: Converted) -> int:
    return run(sw.strong_components, G.edges().graph).count


@one_pass
def is_strongly_connected(G: Converted) -> bool:
    return number_strongly_connected_components(G) == 1


@algorithm()
def condensation(G: Converted) -> Any:
    numbers = strong_numbers(G)
    members = G.groups(numbers)
    mapping = {node: number for number, nodes in enumerate(members) for node in nodes}
    condensed = nx.DiGraph(mapping=mapping)
    condensed.add_nodes_from((number, {"members": nodes}) for number, nodes in enumerate(members))
    tails, heads = arcs_between(G, numbers)
    condensed.add_edges_from(dict.fromkeys(zip(tails.tolist(), heads.tolist(), strict=True)))
    return condensed


@algorithm()
def attracting_components(G: Converted) -> Iterator[set[Node]]:
    numbers = strong_numbers(G)
    left = set(arcs_between(G, numbers)[0].tolist())
    return (nodes for number, nodes in enumerate(G.groups(numbers)) if number not in left)


@algorithm()
def number_attracting_components(G: Converted) -> int:
    found = run(sw.strong_components, G.edges().graph)
    return found.count - len(np.unique(arcs_between(G, found.labels)[0]))


@algorithm()
def is_attracting_component(G: Converted) -> bool:
    return is_strongly_connected(G)


@algorithm()
def is_semiconnected(G: Converted) -> bool:
    """Whether one path leads through all the strong components."""
    found = run(sw.strong_components, G.edges().graph)
    condensed = graph_of(len(G), *arcs_between(G, found.labels), directed=True)
    return bool(run(sw.topological_order, condensed).generations.max() == found.count - 1)


def strong_numbers(G: Converted) -> Indices:
    """Each node's strong component, numbered as NetworkX's depth-first search leaves them."""
    edges = G.edges()
    labels = run(sw.strong_components, edges.graph).labels
    left_at = np.zeros(len(G), dtype=np.uint32)
    np.maximum.at(left_at, labels, _native.finishing_times(edges.offsets, edges.heads))
    return np.unique(left_at[labels], return_inverse=True)[1]


def arcs_between(G: Converted, labels: Indices) -> tuple[Indices, Indices]:
    tails, heads = labels[G.edges().tails], labels[G.edges().heads]
    return tails[tails != heads], heads[tails != heads]
