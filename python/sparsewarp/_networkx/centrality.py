"""Centrality by degree, by distance, and by the shortest paths that pass."""

import math
from random import Random
from typing import Any

import numpy as np

import sparsewarp as sw

from .._graphs.arcs import Floats
from .converted import WHOLE_FLOATS, Converted, Degenerate, Edges, Node, Weight, run
from .dispatch import Arguments, Faster, algorithm, simple
from .search import search

Scores = dict[Node, float]


def degrees(edges: Edges) -> sw.DegreeSums:
    """NetworkX's degrees, in which every parallel edge counts."""
    return run(sw.degrees, edges.summed, weighted=True)


def per_other_node(G: Converted, counts: Floats) -> Scores:
    if len(G) == 1:
        raise Degenerate
    return G.by_node(counts * (1 / (len(G) - 1)))


@algorithm(faster=Faster.NEVER)
def degree_centrality(G: Converted) -> Scores:
    sums = degrees(G.edges())
    return per_other_node(G, sums.incoming + sums.outgoing if G.edges().directed else sums.outgoing)


@algorithm(faster=Faster.NEVER)
def in_degree_centrality(G: Converted) -> Scores:
    return per_other_node(G, degrees(G.edges()).incoming)


@algorithm(faster=Faster.NEVER)
def out_degree_centrality(G: Converted) -> Scores:
    return per_other_node(G, degrees(G.edges()).outgoing)


def knows_reach(arguments: Arguments) -> str | None:
    if arguments["G"].is_directed() and arguments["u"] is None and not arguments["wf_improved"]:
        return "a directed graph needs `wf_improved`"
    return None


@algorithm(knows_reach, faster=Faster.UNLESS_TINY, narrowed_by=("u",))
def closeness_centrality(G: Converted, u: Node | None, distance: Weight, wf_improved: bool) -> Any:
    if u is not None:
        found = search(G, G.lengths(distance, reverse=True), [u])
        distances = found.distances[found.reached()]
        others, total = len(distances) - 1, float(distances.sum())
        return others / total * (others / (len(G) - 1) if wf_improved else 1) if total else 0.0
    graph = G.lengths(distance).graph
    scores = run(sw.closeness, graph, weighted=True).scores
    if not wf_improved:
        labels = run(sw.components, graph).labels
        scores = scores * (len(G) - 1) / np.maximum(np.bincount(labels)[labels] - 1, 1)
    return G.by_node(scores)


@algorithm(faster=Faster.UNLESS_TINY, narrowed_by=("nbunch",))
def harmonic_centrality(G: Converted, nbunch: Any, distance: Weight) -> Scores:
    scores = G.by_node(run(sw.harmonic, G.lengths(distance).graph, weighted=True).scores)
    return {node: scores[node] or 0 for node in set(G.original.nbunch_iter(nbunch))}


@algorithm(faster=Faster.UNLESS_TINY)
def betweenness_centrality(
    G: Converted, k: int | None, normalized: bool, weight: Weight, endpoints: bool, seed: Random
) -> Scores:
    graph = graph_to_count_paths(G, weight)
    sources = None if k == len(G) else sample(G, k, seed)
    options = {"normalized": bool(normalized), "endpoints": bool(endpoints), "sources": sources}
    scores = G.by_node(run(sw.betweenness, graph, weighted=True, **options).scores)
    if sources is not None and len(sources) == 1 and len(G) > 2 and not endpoints:
        scores[G.nodes[sources[0]]] = math.nan  # No other source is there to estimate it from.
    return scores


@algorithm(simple, faster=Faster.UNLESS_TINY)
def edge_betweenness_centrality(
    G: Converted, k: int | None, normalized: bool, weight: Weight, seed: Random
) -> dict[tuple[Node, Node], float]:
    graph, edges = graph_to_count_paths(G, weight), G.edges(weight)
    options = {"normalized": bool(normalized), "sources": sample(G, k, seed)}
    by_ends = run(sw.edge_betweenness, graph, weighted=True, **options).scores
    tails, heads = edges.tails[edges.edges], edges.heads[edges.edges]
    scores = np.empty_like(by_ends)
    scores[np.lexsort((heads, tails))] = by_ends
    return dict(zip(zip(G.at(tails), G.at(heads), strict=True), scores.tolist(), strict=True))


def sample(G: Converted, k: int | None, seed: Random) -> list[int] | None:
    """The sources that NetworkX draws with this seed."""
    if k is not None and not 0 < k <= len(G):
        raise Degenerate
    return None if k is None else G.positions_of(seed.sample(list(G.positions), k))


def graph_to_count_paths(G: Converted, weight: Weight) -> sw.Graph:
    edges = G.lengths(weight)
    if edges.weights is not None:
        weights = edges.weights[edges.tails != edges.heads]
        if (weights == 0).any():
            raise NotImplementedError("a weight is 0")
        if may_tie_by_rounding(weights):
            raise NotImplementedError("0.1 + 0.2 ties with 0.3 here, but not in NetworkX")
    return edges.graph


def may_tie_by_rounding(weights: Floats) -> bool:
    """Whether paths are likely to be equal but for rounding: of decimals, or repeated weights."""
    in_1024ths = weights * 1024
    if (in_1024ths == np.rint(in_1024ths)).all() and in_1024ths.sum() < WHOLE_FLOATS:
        return False
    if (weights == np.rint(weights)).all():
        return bool(weights.sum() >= WHOLE_FLOATS)
    # An undirected edge, or a two-way street, is two arcs.
    repeats = np.unique(weights, return_counts=True)[1].max() > 2
    return bool(repeats or (weights == weights.round(6)).any())
