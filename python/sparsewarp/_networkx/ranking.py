"""Scores that come from iterating: PageRank, HITS, Katz and eigenvector centrality.

Plain PageRank takes NetworkX's own steps, and stops where it does. The others take different
steps, so they run on to the limit, from which NetworkX's answer differs by its tolerance.
"""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import networkx as nx

import sparsewarp as sw

from .centrality import Scores
from .converted import Converted, Degenerate, Edges, Node, Weight, run
from .dispatch import Arguments, Condition, Faster, algorithm
from .distances import is_one_piece

TOLERANCE = 1e-10
DIRECT_TOLERANCE = 1e-13
"""For the functions that NetworkX solves by a factorisation or by ARPACK."""


def limit_of(job: Callable[..., Any], edges: Edges, tolerance: float, **options: Any) -> Any:
    tolerance = min(max(tolerance, DIRECT_TOLERANCE), TOLERANCE)
    found = run(job, edges.summed, weighted=True, tolerance=tolerance, **options)
    if not found.residual <= TOLERANCE:
        raise NotImplementedError("the scores have no limit, or near it too slowly")
    return found


def allows(iterations: int) -> Condition:
    """A caller who lowers ``max_iter`` asks about NetworkX's own steps."""

    def condition(arguments: Arguments) -> str | None:
        return (
            f"`max_iter` is below {iterations}" if 0 < arguments["max_iter"] < iterations else None
        )

    return condition


def takes_plain_steps(arguments: Arguments) -> str | None:
    is_plain = arguments["personalization"] is None and arguments["nstart"] is None
    return None if is_plain else allows(100)(arguments)


def has_one_beta(arguments: Arguments) -> str | None:
    beta = arguments["beta"]
    return None if isinstance(beta, Real) and float(beta) > 0 else "`beta` is not a number above 0"


def check_iterations(max_iter: int) -> None:
    if max_iter <= 0:
        raise nx.PowerIterationFailedConvergence(max_iter)


@algorithm(takes_plain_steps)
def pagerank(
    G: Converted,
    alpha: float,
    personalization: Mapping[Node, float] | None,
    max_iter: int,
    tol: float,
    nstart: Mapping[Node, float] | None,
    weight: Weight,
) -> Scores:
    check_iterations(max_iter)
    edges = G.edges(weight)
    if personalization is None and nstart is None:
        stop = {"tolerance": len(G) * tol, "max_iterations": max_iter}
        ranks = run(sw.pagerank, edges.summed, alpha, weighted=True, **stop)
        if not ranks.residual < len(G) * tol:
            raise nx.PowerIterationFailedConvergence(max_iter)
        return G.by_node(ranks.scores)
    seeds = None
    if personalization is not None:
        seeds = {
            G.positions[node]: share
            for node, share in personalization.items()
            if node in G.positions
        }
        if sum(seeds.values()) == 0:
            raise Degenerate
    return G.by_node(limit_of(sw.pagerank, edges, tol, damping=alpha, personalize=seeds).scores)


@algorithm(allows(100))
def hits(G: Converted, max_iter: int, tol: float) -> tuple[Scores, Scores]:
    check_iterations(max_iter)
    edges = G.edges("weight")
    if len(G) == 1 or not edges.lengths.any():
        raise Degenerate
    found = limit_of(sw.hits, edges, DIRECT_TOLERANCE)
    return G.by_node(found.hubs), G.by_node(found.authorities)


@algorithm(allows(100), faster=Faster.UNLESS_TINY)
def eigenvector_centrality(G: Converted, max_iter: int, tol: float, weight: Weight) -> Scores:
    check_iterations(max_iter)
    return G.by_node(limit_of(sw.eigenvector, G.edges(weight or None), tol).scores)


@algorithm()
def eigenvector_centrality_numpy(G: Converted, weight: Weight, tol: float) -> Scores:
    edges = G.edges(weight)
    if len(G) < 3 or not is_one_piece(edges):
        raise Degenerate
    return G.by_node(limit_of(sw.eigenvector, edges, DIRECT_TOLERANCE).scores)


@algorithm(has_one_beta, allows(1000), faster=Faster.UNLESS_TINY)
def katz_centrality(
    G: Converted,
    alpha: float,
    beta: float,
    max_iter: int,
    tol: float,
    normalized: bool,
    weight: Weight,
) -> Scores:
    check_iterations(max_iter)
    edges = G.edges(weight)
    if edges.has_negative_weight or not alpha > 0:
        raise NotImplementedError("a weight is negative, or alpha is not above 0")
    try:
        return katz(G, edges, alpha, beta, normalized, tol, max_iterations=10 * max_iter)
    except NotImplementedError as divergence:
        raise nx.PowerIterationFailedConvergence(max_iter) from divergence


@algorithm(has_one_beta, faster=Faster.UNLESS_TINY)
def katz_centrality_numpy(
    G: Converted, alpha: float, beta: float, normalized: bool, weight: Weight
) -> Scores:
    if len(G) == 1:
        raise Degenerate
    return katz(G, G.edges(weight), alpha, beta, normalized, DIRECT_TOLERANCE)


def katz(
    G: Converted,
    edges: Edges,
    alpha: float,
    beta: float,
    normalized: bool,
    tolerance: float,
    **options: int,
) -> Scores:
    scores = limit_of(sw.katz, edges, tolerance if normalized else 0, alpha=alpha, **options).scores
    if normalized:
        return G.by_node(scores)
    # The scale is what makes x - alpha Aᵀx = beta hold where x is least.
    least = scores.argmin()
    arriving = edges.heads == least
    passed_on = alpha * scores[edges.tails[arriving]] @ edges.lengths[arriving]
    return G.by_node(scores * (beta / (scores[least] - passed_on)))
