"""Scores for pairs of vertices, by the neighbours that they share."""

from typing import Literal, TypeAlias

from .. import _native
from .._arguments import whole
from .._progress import Listener
from .graph import Graph
from .ids import OneOrMore
from .job import ids_of, run
from .results import EdgeScores, Shortlists

Measure: TypeAlias = Literal["jaccard", "adamic-adar"]


def similarity(
    graph: Graph,
    sources: OneOrMore,
    targets: OneOrMore,
    *,
    measure: Measure = "jaccard",
    device: str = "auto",
    progress: Listener = None,
) -> EdgeScores:
    """Score each of `sources` with its partner in `targets`, ignoring direction and weights.

    ``"jaccard"`` divides their common neighbours by the neighbours of either. ``"adamic-adar"``
    sums 1 / ln(degree) over their common neighbours.
    """
    ids = ids_of(graph)
    starts, ends = ids.one_or_more("sources", sources), ids.one_or_more("targets", targets)
    scores = run(_native.similarity, graph, device, progress, starts, ends, measure)
    return EdgeScores(sources=graph.ids[starts], targets=graph.ids[ends], scores=scores)


def most_similar(
    graph: Graph,
    sources: OneOrMore,
    top: int = 10,
    *,
    measure: Measure = "jaccard",
    device: str = "auto",
    progress: Listener = None,
) -> Shortlists:
    """Find each source's `top` vertices by `similarity`, among those that are two hops away."""
    options = ids_of(graph).one_or_more("sources", sources), whole("top", top), measure
    starts, ends, scores = run(_native.most_similar, graph, device, progress, *options)
    return Shortlists(sources=graph.ids[starts], vertices=graph.ids[ends], scores=scores)
