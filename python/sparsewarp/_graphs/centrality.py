"""The measures of a vertex other than PageRank. Definitions and scaling are NetworkX's."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import check_flags, whole, whole_or_none
from .._progress import Listener
from .._results import Iterated, checked, result
from .graph import Graph
from .ids import OneOrMore, Positions
from .job import ids_of, run
from .results import EdgeScores, PerVertex, Ranks, Scores

if TYPE_CHECKING:
    import pandas


@result
class HubsAndAuthorities(Iterated, PerVertex):
    """The result of `hits`. Each array sums to 1."""

    hubs: NDArray[np.float64]
    authorities: NDArray[np.float64]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of hub and authority, by vertex."""
        return self._table({"hub": self.hubs, "authority": self.authorities})


@result
class DegreeSums(PerVertex):
    """The result of `degrees`."""

    incoming: NDArray[np.float64]
    outgoing: NDArray[np.float64]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of in and out, by vertex."""
        return self._table({"in": self.incoming, "out": self.outgoing})


@dataclass
class Counting:
    """Which shortest paths betweenness counts, and how."""

    weighted: bool
    endpoints: bool
    normalized: bool
    samples: int | None
    seed: int
    sources: Positions | None

    def __post_init__(self) -> None:
        check_flags(weighted=self.weighted, endpoints=self.endpoints, normalized=self.normalized)
        self.samples, self.seed = whole_or_none("samples", self.samples), whole("seed", self.seed)
        if self.samples is not None and self.sources is not None:
            raise ValueError("give `samples` or `sources`, but not both")


def betweenness(
    graph: Graph,
    *,
    weighted: bool = False,
    endpoints: bool = False,
    normalized: bool = True,
    samples: int | None = None,
    seed: int = 0,
    sources: OneOrMore | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Scores:
    """Find how much of the shortest paths between other vertices goes through each vertex.

    Parameters
    ----------
    weighted
        Take the weights as lengths, which must be above 0. This runs on the CPU.
    endpoints
        Count a path for the vertices at its ends too.
    normalized
        Divide each score by the number of pairs that could add to it.
    samples, seed
        Estimate the scores from so many random sources, rather than search from every vertex.
    sources
        Take these ids as the sample.

    Examples
    --------
    >>> sw.betweenness(sw.Graph.from_edges([0, 1], [1, 2], directed=False)).scores
    array([0., 1., 0.])
    """
    starts = None if sources is None else ids_of(graph).one_or_more("sources", sources)
    counting = Counting(weighted, endpoints, normalized, samples, seed, starts)
    scores, _ = run(_native.betweenness, graph, device, progress, counting, edges=False)
    return Scores(ids=graph.ids, scores=scores)


def edge_betweenness(
    graph: Graph,
    *,
    weighted: bool = False,
    normalized: bool = True,
    samples: int | None = None,
    seed: int = 0,
    sources: OneOrMore | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> EdgeScores:
    """Find the `betweenness` of each edge, in the order of `Graph.edges`."""
    starts = None if sources is None else ids_of(graph).one_or_more("sources", sources)
    counting = Counting(weighted, False, normalized, samples, seed, starts)
    _, (tails, heads, scores) = run(
        _native.betweenness, graph, device, progress, counting, edges=True
    )
    return EdgeScores(sources=graph.ids[tails], targets=graph.ids[heads], scores=scores)


def closeness(
    graph: Graph, *, weighted: bool = False, device: str = "auto", progress: Listener = None
) -> Scores:
    """Find one over each vertex's mean distance from those that reach it, times their share of all.

    If `weighted`, the weights are lengths, which must not be negative, and it runs on the CPU.
    """
    scores, _ = run(_native.closeness, graph, device, progress, weighted)
    return Scores(ids=graph.ids, scores=scores)


def harmonic(
    graph: Graph, *, weighted: bool = False, device: str = "auto", progress: Listener = None
) -> Scores:
    """Sum one over each distance to a vertex that is not 0. `weighted` is as for `closeness`."""
    _, scores = run(_native.closeness, graph, device, progress, weighted)
    return Scores(ids=graph.ids, scores=scores)


def eigenvector(
    graph: Graph,
    *,
    weighted: bool = False,
    tolerance: float = 1e-10,
    max_iterations: int = 10_000,
    device: str = "auto",
    progress: Listener = None,
) -> Ranks:
    """Score each vertex in proportion to the sum of those that have an edge to it.

    Scores have a Euclidean length of 1. A directed graph without a cycle has none, so there this
    never converges; `katz` does. If `weighted`, an edge counts by its weight, which must not be
    negative.
    """
    options = weighted, tolerance, whole("max_iterations", max_iterations)
    scores, (done, residual, stop) = run(_native.eigenvector, graph, device, progress, *options)
    ranks = Ranks(ids=graph.ids, scores=scores, iterations=done, residual=residual, stop=stop)
    return checked("eigenvector", ranks)


def katz(
    graph: Graph,
    alpha: float = 0.1,
    *,
    weighted: bool = False,
    tolerance: float = 1e-10,
    max_iterations: int = 10_000,
    device: str = "auto",
    progress: Listener = None,
) -> Ranks:
    """Count the walks that end at each vertex, where one of k edges counts ``alpha**k``.

    Scores have a Euclidean length of 1. Unless `alpha` is below one over the greatest eigenvalue,
    a ValueError says what would do. The options are those of `eigenvector`.
    """
    options = alpha, weighted, tolerance, whole("max_iterations", max_iterations)
    scores, (done, residual, stop) = run(_native.katz, graph, device, progress, *options)
    ranks = Ranks(ids=graph.ids, scores=scores, iterations=done, residual=residual, stop=stop)
    return checked("katz", ranks)


def hits(
    graph: Graph,
    *,
    weighted: bool = False,
    tolerance: float = 1e-10,
    max_iterations: int = 10_000,
    device: str = "auto",
    progress: Listener = None,
) -> HubsAndAuthorities:
    """Score hubs, which have edges to good authorities, and authorities, which good hubs lead to.

    It starts from equal authorities, so the answer is unique. The options are those of
    `eigenvector`.
    """
    options = weighted, tolerance, whole("max_iterations", max_iterations)
    hubs, authorities, (done, residual, stop) = run(_native.hits, graph, device, progress, *options)
    found = HubsAndAuthorities(
        ids=graph.ids,
        hubs=hubs,
        authorities=authorities,
        iterations=done,
        residual=residual,
        stop=stop,
    )
    return checked("hits", found)


def degrees(
    graph: Graph, *, weighted: bool = False, device: str = "auto", progress: Listener = None
) -> DegreeSums:
    """Count, or weigh, the edges that reach and leave each vertex.

    In an undirected graph both are its degree, in which a self-loop counts twice.
    """
    incoming, outgoing = run(_native.degrees, graph, device, progress, weighted)
    return DegreeSums(ids=graph.ids, incoming=incoming, outgoing=outgoing)
