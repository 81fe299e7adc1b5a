"""Communities. A seed repeats our result, which need not be NetworkX's for that seed."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain
from random import Random

import numpy as np

import sparsewarp as sw

from .centrality import degrees
from .converted import Converted, Degenerate, Node, Weight, generate, run
from .dispatch import Arguments, Faster, algorithm, simple, undirected


def seeks_modularity(arguments: Arguments) -> str | None:
    metric = arguments.get("metric", "modularity")
    return None if metric == "modularity" else f"the metric is {metric!r}, not 'modularity'"


@algorithm(undirected, faster=Faster.UNLESS_TINY)
def louvain_communities(
    G: Converted, weight: Weight, resolution: float, seed: Random
) -> list[set[Node]]:
    return by_modularity(sw.louvain, G, weight, resolution, seed)


@algorithm(undirected, seeks_modularity, faster=Faster.UNLESS_TINY)
def leiden_communities(
    G: Converted, weight: Weight, resolution: float, seed: Random, metric: str = "modularity"
) -> list[set[Node]]:
    return by_modularity(sw.leiden, G, weight, resolution, seed)


def by_modularity(
    job: Callable[..., sw.Communities],
    G: Converted,
    weight: Weight,
    resolution: float,
    seed: Random,
) -> list[set[Node]]:
    graph = G.edges(weight).summed
    found = run(job, graph, weighted=True, resolution=resolution, seed=seed.randrange(2**31))
    return G.groups(found.labels)


@algorithm(undirected, simple)
def asyn_lpa_communities(G: Converted, seed: Random) -> Iterator[set[Node]]:
    if G.edges().has_self_loop:
        raise NotImplementedError("NetworkX lets a self-loop vote")
    labels = np.random.default_rng(seed.randrange(2**31)).permutation(len(G))
    found = run(sw.label_propagation, G.edges().graph, initial_labels=labels)
    return generate(G.groups(found.labels))


@algorithm(undirected, simple)
def fast_label_propagation_communities(G: Converted, seed: Random) -> Iterator[set[Node]]:
    return asyn_lpa_communities(G, seed)


@algorithm()
def modularity(
    G: Converted, communities: Collection[Collection[Node]], weight: Weight, resolution: float
) -> float:
    members, edges = G.positions_of(chain.from_iterable(communities)), G.edges(weight)
    weights = edges.lengths[edges.edges]
    total = weights.sum()
    if not len(members) == len(set(members)) == len(G) or total == 0:
        raise Degenerate
    labels = np.empty(len(G), dtype=np.intp)
    labels[members] = np.arange(len(communities)).repeat([len(nodes) for nodes in communities])

    inside = weights[labels[edges.tails[edges.edges]] == labels[edges.heads[edges.edges]]].sum()
    sums, ends = degrees(edges), total if edges.directed else 2 * total
    by_chance = np.bincount(labels, sums.outgoing / ends) @ np.bincount(
        labels, sums.incoming / ends
    )
    return float(inside / total - resolution * by_chance)
