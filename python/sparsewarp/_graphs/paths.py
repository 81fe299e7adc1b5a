"""Searches and shortest paths."""

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._arguments import is_single, whole_or_none
from .._progress import Listener
from .._results import Result, import_pandas, result, table
from .graph import Graph
from .ids import IdArray, Ids, OneOrMore
from .job import ids_of, run
from .results import PerVertex, index

if TYPE_CHECKING:
    import pandas


def _with_gaps(values: NDArray[Any], is_missing: NDArray[np.bool_]) -> Any:
    """A column for pandas in which integers stay integers."""
    if values.dtype == object:
        return np.where(is_missing, np.array(None), values)
    return import_pandas().arrays.IntegerArray(values.copy(), is_missing)


@result
class _Tree(PerVertex):
    parents: NDArray[np.int32]
    """The position of each vertex's predecessor, or -1 for a source or an unreached vertex.

    Where several would do, the choice may differ between runs.
    """

    @cached_property
    def _ids(self) -> Ids:
        return Ids(self.ids)

    @cached_property
    def _is_reached(self) -> NDArray[np.bool_]:
        raise NotImplementedError

    @property
    def reached(self) -> int:
        """How many vertices were reached, sources included."""
        return int(np.count_nonzero(self._is_reached))

    def path(self, vertex: Hashable) -> list[Hashable] | None:
        """List the ids from the nearest source to a vertex, unless that was not reached."""
        backwards = [self._ids.position(vertex)]
        if not self._is_reached[backwards[0]]:
            return None
        while (parent := self.parents.item(backwards[-1])) >= 0:
            backwards.append(parent)
        return [self.ids.item(position) for position in reversed(backwards)]

    def _parent_ids(self) -> Any:
        return _with_gaps(self.ids[self.parents], self.parents < 0)


@result
class BfsTree(_Tree):
    """The result of `bfs`."""

    levels: NDArray[np.int32]
    """Each vertex's hops from the nearest source, or -1 if it was not reached."""

    @cached_property
    def _is_reached(self) -> NDArray[np.bool_]:
        return self.levels >= 0

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of level and parent, by vertex. Those that do not exist are missing."""
        levels = _with_gaps(self.levels, self.levels < 0)
        return self._table({"level": levels, "parent": self._parent_ids()})


@result
class PathTree(_Tree):
    """The result of `shortest_paths`."""

    distances: NDArray[np.floating[Any]]
    """Each vertex's distance from the nearest source, or infinity."""

    @cached_property
    def _is_reached(self) -> NDArray[np.bool_]:
        return self.distances < np.inf

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of distance and parent, by vertex."""
        return self._table({"distance": self.distances, "parent": self._parent_ids()})


@result
class Route(Result):
    """The result of `route`."""

    vertices: IdArray
    """The ids from the nearest source to the target. There are none if there is no path."""
    distances: NDArray[np.float64]
    """The distance of each from that source."""
    reached: int
    """How many vertices the search settled."""

    @property
    def distance(self) -> float:
        """The length of the route, or infinity."""
        return float(self.distances[-1]) if len(self.distances) else np.inf

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of distance, by vertex."""
        return table({"distance": self.distances}, index(self.vertices))


@result
class Distances(PerVertex):
    """The result of `all_pairs`."""

    distances: NDArray[np.floating[Any]]
    """A row from each vertex, with infinity where there is no path."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table with a row from each vertex and a column to each."""
        return import_pandas().DataFrame(self.distances, index(self.ids), index(self.ids, None))


@result
class Reached(PerVertex):
    """The result of `reach`."""

    sources: IdArray
    reached: NDArray[np.bool_]
    """A row for each source, with a flag for each vertex. A source reaches itself."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table with a column of flags for each source, by vertex."""
        return import_pandas().DataFrame(self.reached.T, index(self.ids), index(self.sources, None))


def bfs(
    graph: Graph,
    source: OneOrMore,
    *,
    target: Hashable | None = None,
    max_depth: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> BfsTree:
    """Search breadth-first along outgoing edges, from one id or from a list of them at once.

    Vertices deeper than `max_depth`, or than the `target`, are left unreached.

    >>> tree = sw.bfs(sw.Graph.from_edges(["a", "b", "d"], ["b", "c", "a"]), "a")
    >>> tree.levels.tolist(), tree.path("c")
    ([0, 1, 2, -1], ['a', 'b', 'c'])
    """
    sources = ids_of(graph).one_or_more("source", source)
    end = None if target is None else graph.position(target)
    depth = whole_or_none("max_depth", max_depth, bits=32)
    levels, parents = run(_native.bfs, graph, device, progress, sources, end, depth)
    return BfsTree(ids=graph.ids, levels=levels, parents=parents)


def shortest_paths(
    graph: Graph,
    source: OneOrMore,
    *,
    target: Hashable | None = None,
    dtype: DTypeLike = np.float64,
    device: str = "auto",
    progress: Listener = None,
) -> PathTree:
    """Find shortest paths from one id, or from the nearest in a list.

    Weights are lengths, and may be negative; a cycle of negative length within reach raises
    `NegativeCycleError`. Unless a weight is negative, vertices that are farther than the `target`
    are left unreached. `dtype` is float64 or float32.
    """
    sources = ids_of(graph).one_or_more("source", source)
    options = sources, None if target is None else graph.position(target), is_single(dtype)
    distances, parents = run(_native.shortest_paths, graph, device, progress, *options)
    return PathTree(ids=graph.ids, distances=distances, parents=parents)


def route(
    graph: Graph,
    source: OneOrMore,
    target: Hashable,
    *,
    device: str = "auto",
    progress: Listener = None,
) -> Route:
    """Find one shortest path, which can be far less work than `shortest_paths`.

    >>> graph = sw.Graph.from_edges(["a", "b", "a"], ["b", "c", "c"], [1, 2, 9])
    >>> found = sw.route(graph, "a", "c")
    >>> found.vertices.tolist(), found.distance
    (['a', 'b', 'c'], 3.0)
    """
    ends = ids_of(graph).one_or_more("source", source), graph.position(target)
    stops, distances, reached = run(_native.route, graph, device, progress, *ends)
    return Route(vertices=graph.ids[stops], distances=distances, reached=reached)


def all_pairs(
    graph: Graph,
    *,
    method: Literal["auto", "floyd-warshall", "repeated"] = "auto",
    dtype: DTypeLike = np.float64,
    device: str = "auto",
    progress: Listener = None,
) -> Distances:
    """Find the length of a shortest path between every two vertices. Weights may be negative.

    ``"repeated"`` searches from each vertex, which suits a sparse graph. `dtype` is float64 or
    float32. For a path itself, use `route`.
    """
    distances = run(_native.all_pairs, graph, device, progress, method, is_single(dtype))
    return Distances(ids=graph.ids, distances=distances.reshape((graph.vertex_count,) * 2))


def reach(
    graph: Graph,
    sources: OneOrMore,
    *,
    max_depth: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Reached:
    """Find the vertices that each source can reach along up to `max_depth` outgoing edges."""
    starts = ids_of(graph).one_or_more("sources", sources)
    depth = whole_or_none("max_depth", max_depth, bits=32)
    flags = run(_native.reach, graph, device, progress, starts, depth)
    rows = flags.reshape(len(starts), graph.vertex_count)
    return Reached(ids=graph.ids, sources=graph.ids[starts], reached=rows)
