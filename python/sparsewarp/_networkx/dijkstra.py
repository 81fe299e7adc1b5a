"""Shortest paths without negative weights."""

from collections.abc import Collection, Iterator
from typing import Any

from .converted import Converted, Node, Weight
from .dispatch import Faster, algorithm
from .search import Lengths, Paths, from_each, search

Cutoff = float | None

whole_trees = algorithm(narrowed_by=("cutoff",))


@algorithm(faster=Faster.ONCE_CONVERTED)
def dijkstra_path(G: Converted, source: Node, target: Node, weight: Weight) -> list[Node]:
    return search(G, G.lengths(weight), [source], target).path_to(target)


@algorithm(faster=Faster.ONCE_CONVERTED)
def dijkstra_path_length(G: Converted, source: Node, target: Node, weight: Weight) -> Any:
    return search(G, G.lengths(weight), [source], target).length_to(target)


@algorithm(narrowed_by=("target", "cutoff"))
def multi_source_dijkstra(
    G: Converted, sources: Collection[Node], target: Node | None, cutoff: Cutoff, weight: Weight
) -> tuple[Any, Any]:
    found = search(G, G.lengths(weight), sources, target, cutoff)
    if target is None:
        return found.lengths(), found.paths()
    return found.length_to(target), found.path_to(target)


@whole_trees
def multi_source_dijkstra_path(
    G: Converted, sources: Collection[Node], cutoff: Cutoff, weight: Weight
) -> Paths:
    return search(G, G.lengths(weight), sources, cutoff=cutoff).paths()


@whole_trees
def multi_source_dijkstra_path_length(
    G: Converted, sources: Collection[Node], cutoff: Cutoff, weight: Weight
) -> Lengths:
    return search(G, G.lengths(weight), sources, cutoff=cutoff).lengths()


@algorithm(narrowed_by=("target", "cutoff"))
def single_source_dijkstra(
    G: Converted, source: Node, target: Node | None, cutoff: Cutoff, weight: Weight
) -> tuple[Any, Any]:
    return multi_source_dijkstra(G, [source], target, cutoff, weight)


@whole_trees
def single_source_dijkstra_path(
    G: Converted, source: Node, cutoff: Cutoff, weight: Weight
) -> Paths:
    return multi_source_dijkstra_path(G, [source], cutoff, weight)


@whole_trees
def single_source_dijkstra_path_length(
    G: Converted, source: Node, cutoff: Cutoff, weight: Weight
) -> Lengths:
    return multi_source_dijkstra_path_length(G, [source], cutoff, weight)


@whole_trees
def dijkstra_predecessor_and_distance(
    G: Converted, source: Node, cutoff: Cutoff, weight: Weight
) -> tuple[Paths, Lengths]:
    found = search(G, G.lengths(weight), [source], cutoff=cutoff)
    return found.predecessors(cutoff), found.lengths()


@whole_trees
def all_pairs_dijkstra(
    G: Converted, cutoff: Cutoff, weight: Weight
) -> Iterator[tuple[Node, tuple[Lengths, Paths]]]:
    searches = from_each(G, G.lengths(weight), cutoff)
    return ((node, (found.lengths(), found.paths())) for node, found in searches)


@whole_trees
def all_pairs_dijkstra_path(
    G: Converted, cutoff: Cutoff, weight: Weight
) -> Iterator[tuple[Node, Paths]]:
    return ((node, found.paths()) for node, found in from_each(G, G.lengths(weight), cutoff))


@whole_trees
def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Cutoff, weight: Weight
) -> Iterator[tuple[Node, Lengths]]:
    return ((node, found.lengths()) for node, found in from_each(G, G.lengths(weight), cutoff))
