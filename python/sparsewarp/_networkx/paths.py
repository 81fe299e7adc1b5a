"""Paths with the fewest hops, and the functions that choose a method."""

from collections.abc import Iterator
from typing import Any

from .converted import Converted, Degenerate, Edges, Node, Weight
from .dispatch import Arguments, Faster, algorithm
from .search import Lengths, Paths, from_each, hops, search, whole_hops

from_one_node = algorithm(faster=Faster.ONCE_CONVERTED, narrowed_by=("cutoff",))


@from_one_node
def single_source_shortest_path_length(G: Converted, source: Node, cutoff: int | None) -> Lengths:
    return hops(G, source, cutoff).lengths()


@from_one_node
def single_target_shortest_path_length(G: Converted, target: Node, cutoff: int | None) -> Lengths:
    return hops(G, target, cutoff, reverse=True).lengths()


@from_one_node
def single_source_shortest_path(G: Converted, source: Node, cutoff: int | None) -> Paths:
    return hops(G, source, cutoff).paths()


@from_one_node
def single_target_shortest_path(G: Converted, target: Node, cutoff: int | None) -> Paths:
    return hops(G, target, cutoff, reverse=True).paths(backwards=True)


@algorithm(narrowed_by=("cutoff",))
def all_pairs_shortest_path_length(
    G: Converted, cutoff: int | None
) -> Iterator[tuple[Node, Lengths]]:
    searches = from_each(G, G.edges(), whole_hops(cutoff))
    return ((node, found.lengths()) for node, found in searches)


@algorithm(narrowed_by=("cutoff",))
def all_pairs_shortest_path(G: Converted, cutoff: int | None) -> Iterator[tuple[Node, Paths]]:
    searches = from_each(G, G.edges(), whole_hops(cutoff))
    return ((node, found.paths()) for node, found in searches)


@algorithm(faster=Faster.NEVER)
def predecessor(
    G: Converted, source: Node, target: Node | None, cutoff: int | None, return_seen: bool | None
) -> Any:
    # NetworkX takes a cutoff of 0 for none, and always goes one hop.
    found = hops(G, source, max(cutoff, 1) if cutoff else None)
    predecessors, levels = found.predecessors(), found.lengths()
    if target is None:
        return (predecessors, levels) if return_seen else predecessors
    before = predecessors.get(target, [])
    return (before, levels.get(target, -1)) if return_seen else before


def not_bellman_ford(arguments: Arguments) -> str | None:
    if arguments["method"] == "bellman-ford" and arguments["weight"] is not None:
        return "Bellman-Ford has functions of its own"
    return None


def edges_for(G: Converted, weight: Weight, method: str, reverse: bool) -> Edges:
    if method not in ("dijkstra", "bellman-ford"):
        raise Degenerate
    return G.lengths(weight, reverse)


by_any_method = algorithm(not_bellman_ford, faster=Faster.ONCE_CONVERTED, narrowed_by=("target",))


@by_any_method
def shortest_path(
    G: Converted, source: Node | None, target: Node | None, weight: Weight, method: str
) -> Any:
    edges = edges_for(G, weight, method, reverse=source is None and target is not None)
    if source is None and target is None:
        return ((node, found.paths()) for node, found in from_each(G, edges))
    if source is None:
        return search(G, edges, [target]).paths(backwards=True)
    if target is None:
        return search(G, edges, [source]).paths()
    # NetworkX searches from both ends, which breaks ties in another way.
    return search(G, edges, [source], target).without_ties(target).path_to(target)


@by_any_method
def shortest_path_length(
    G: Converted, source: Node | None, target: Node | None, weight: Weight, method: str
) -> Any:
    edges = edges_for(G, weight, method, reverse=source is None and target is not None)
    if source is None and target is None:
        return ((node, found.lengths()) for node, found in from_each(G, edges))
    if source is None or target is None:
        return search(G, edges, [target if source is None else source]).lengths()
    return search(G, edges, [source], target).length_to(target)
