"""PageRank, for one set of seeds or for each of many sources."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._arguments import check_flags, is_single, real, reals, whole, whole_or_none
from .._progress import Listener
from .._results import Iterated, Stopped, checked, import_pandas, result
from .graph import Graph
from .ids import IdArray, OneOrMore, Positions
from .job import ids_of, run
from .results import PerVertex, Ranks, Shortlists, index

if TYPE_CHECKING:
    import pandas


@result
class PersonalizedRanks(Iterated, PerVertex):
    """The result of `personalized_pagerank`. How it ended is told of the worst source."""

    sources: IdArray
    scores: NDArray[np.floating[Any]]
    """A row for each source, with a score for each vertex."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table with a column of scores for each source, by vertex."""
        return import_pandas().DataFrame(self.scores.T, index(self.ids), index(self.sources, None))


@result
class Recommendations(Stopped, Shortlists):
    """The result of `recommend`. It has converged if every source has."""


@dataclass
class Walk:
    """The options that these jobs share."""

    damping: float
    weighted: bool
    tolerance: float | None
    max_iterations: int
    iterations: int | None

    def __post_init__(self) -> None:
        check_flags(weighted=self.weighted)
        self.damping = real("damping", self.damping)
        self.tolerance = None if self.tolerance is None else real("tolerance", self.tolerance)
        self.max_iterations = whole("max_iterations", self.max_iterations)
        self.iterations = whole_or_none("iterations", self.iterations)


def _seeds(graph: Graph, personalize: Any) -> tuple[Positions, NDArray[np.float64]]:
    if hasattr(personalize, "items"):  # A dict, or a pandas Series.
        pairs = list(personalize.items())
        vertices = ids_of(graph).positions("personalize", [vertex for vertex, _ in pairs])
        shares = reals("personalize", [share for _, share in pairs], np.float64)
        if np.any(is_unusable := ~np.isfinite(shares) | (shares < 0)):
            vertex, share = pairs[is_unusable.argmax()]
            raise ValueError(f"`personalize` gives {vertex!r} {share}, but needs 0 or more")
    else:
        vertices = ids_of(graph).one_or_more("personalize", personalize)
        shares = np.ones(len(vertices))
        # A vector of shares, such as [0, 1, 0], would pass for integer ids.
        if len(np.unique(vertices)) < len(vertices):
            raise ValueError(
                "`personalize` lists ids, but repeats one: give shares as a dict or a Series by id"
            )
    if not shares.any():
        raise ValueError("`personalize` must give some vertex a share")
    return vertices, shares


def pagerank(
    graph: Graph,
    damping: float = 0.85,
    *,
    personalize: OneOrMore | Mapping[Hashable, float] | None = None,
    weighted: bool = False,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
    iterations: int | None = None,
    dtype: DTypeLike = np.float64,
    device: str = "auto",
    progress: Listener = None,
) -> Ranks:
    """Rank the vertices by PageRank. Scores sum to 1.

    Parameters
    ----------
    damping
        The chance of following an edge rather than teleporting: from 0 to below 1.
    personalize
        Teleport only to these: an id, a list of distinct ids, or a dict or Series of shares by id.
    weighted
        Share a vertex's rank in proportion to its edges' weights, rather than equally.
    tolerance
        Stop once an iteration changes the scores by at most this in all, whatever the graph's
        size. The default is 1e-10 in float64 and 1e-6 in float32.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`.
    iterations
        Run exactly this many instead, converged or not.

    Examples
    --------
    >>> sw.pagerank(sw.Graph.from_edges([0, 2], [1, 1])).scores.round(3)
    array([0.213, 0.574, 0.213])
    """
    walk = Walk(damping, weighted, tolerance, max_iterations, iterations)
    options = walk, None if personalize is None else _seeds(graph, personalize), is_single(dtype)
    scores, (done, residual, stop) = run(_native.pagerank, graph, device, progress, *options)
    ranks = Ranks(ids=graph.ids, scores=scores, iterations=done, residual=residual, stop=stop)
    return checked("pagerank", ranks, is_fixed=iterations is not None)


def personalized_pagerank(
    graph: Graph,
    sources: OneOrMore,
    damping: float = 0.85,
    *,
    weighted: bool = False,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
    iterations: int | None = None,
    dtype: DTypeLike = np.float64,
    device: str = "auto",
    progress: Listener = None,
) -> PersonalizedRanks:
    """Find a personalised PageRank for each source, far sooner than one call after another.

    The options are those of `pagerank`.
    """
    starts = ids_of(graph).one_or_more("sources", sources)
    walk = Walk(damping, weighted, tolerance, max_iterations, iterations)
    scores, (done, residual, stop) = run(
        _native.personalized_pagerank, graph, device, progress, starts, walk, is_single(dtype)
    )
    ranks = PersonalizedRanks(
        ids=graph.ids,
        sources=graph.ids[starts],
        scores=scores.reshape(len(starts), graph.vertex_count),
        iterations=done,
        residual=residual,
        stop=stop,
    )
    return checked("personalized_pagerank", ranks, is_fixed=iterations is not None)


def recommend(
    graph: Graph,
    sources: OneOrMore,
    top: int = 10,
    *,
    damping: float = 0.85,
    weighted: bool = False,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
    iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recommendations:
    """Find each source's `top` vertices by personalised PageRank. Any number of sources fit.

    It leaves out the source, the ends of its outgoing edges, and scores of 0. The options are
    those of `pagerank`.
    """
    walk = Walk(damping, weighted, tolerance, max_iterations, iterations)
    options = ids_of(graph).one_or_more("sources", sources), whole("top", top), walk
    (starts, ends, scores), stop = run(_native.recommend, graph, device, progress, *options)
    ids = graph.ids
    found = Recommendations(sources=ids[starts], vertices=ids[ends], scores=scores, stop=stop)
    return checked("recommend", found, is_fixed=iterations is not None)
