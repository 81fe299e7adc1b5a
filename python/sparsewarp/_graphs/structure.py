"""Components, cores, triangles, topological order and spanning forests."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._progress import Listener
from .._results import result, table
from .graph import Graph
from .ids import IdArray
from .job import run
from .results import Edges, PerVertex, index

if TYPE_CHECKING:
    import pandas


@result
class Partition(PerVertex):
    """The result of `components` or `strong_components`."""

    labels: NDArray[np.int32]
    """For each vertex, the position of the first in its component."""
    count: int
    """The number of components."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of component, by vertex. A component has the id of its first vertex."""
        return self._table({"component": self.ids[self.labels]})


@result
class CoreNumbers(PerVertex):
    """The result of `cores`."""

    cores: NDArray[np.int32]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of core, by vertex."""
        return self._table({"core": self.cores})


@result
class TriangleCounts(PerVertex):
    """The result of `triangles`."""

    total: int
    per_vertex: NDArray[np.int64]
    """The triangles that each vertex is a corner of."""
    clustering: NDArray[np.float64]
    """The arcs among a vertex's d neighbours over d(d - 1), where an undirected edge is two."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of triangles and clustering, by vertex."""
        return self._table({"triangles": self.per_vertex, "clustering": self.clustering})


@result
class Generations(PerVertex):
    """The result of `topological_order`."""

    order: IdArray
    """Every id, by rising generation and then by position."""
    generations: NDArray[np.int32]
    """For each vertex, the edges on the longest path that ends there."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of generation, by vertex in topological order."""
        return table({"generation": np.sort(self.generations)}, index(self.order))


@result
class Forest(Edges):
    """The result of `spanning_forest`, in the order of `Graph.edges`."""

    weight: float
    """The sum of the weights."""


def components(graph: Graph, *, device: str = "auto", progress: Listener = None) -> Partition:
    """Find the weakly connected components: edges join their ends whatever their direction."""
    labels, count = run(_native.components, graph, device, progress)
    return Partition(ids=graph.ids, labels=labels, count=count)


def strong_components(
    graph: Graph, *, device: str = "auto", progress: Listener = None
) -> Partition:
    """Find the strongly connected components: two vertices share one if each reaches the other."""
    labels, count = run(_native.strong_components, graph, device, progress)
    return Partition(ids=graph.ids, labels=labels, count=count)


def cores(graph: Graph, *, device: str = "auto", progress: Listener = None) -> CoreNumbers:
    """Find each vertex's core number, ignoring direction, weights and self-loops.

    It is the greatest k for which the vertex is in a subgraph where all have k neighbours or more.
    """
    numbers = run(_native.cores, graph, device, progress)
    return CoreNumbers(ids=graph.ids, cores=numbers)


def triangles(graph: Graph, *, device: str = "auto", progress: Listener = None) -> TriangleCounts:
    """Count triangles, ignoring direction and self-loops, and find clustering coefficients."""
    total, per_vertex, clustering = run(_native.triangles, graph, device, progress)
    return TriangleCounts(ids=graph.ids, total=total, per_vertex=per_vertex, clustering=clustering)


def topological_order(
    graph: Graph, *, device: str = "auto", progress: Listener = None
) -> Generations:
    """Order a directed graph's vertices so that every edge leads forwards, or raise `CycleError`.

    >>> sw.topological_order(sw.Graph.from_edges(["bake", "mix"], ["eat", "bake"])).order.tolist()
    ['mix', 'bake', 'eat']
    """
    order, generations = run(_native.topological_order, graph, device, progress)
    return Generations(ids=graph.ids, order=graph.ids[order], generations=generations)


def spanning_forest(
    graph: Graph, *, maximum: bool = False, device: str = "auto", progress: Listener = None
) -> Forest:
    """Find a spanning tree of least or greatest weight for each component, ignoring direction."""
    (starts, ends, weights), weight = run(_native.spanning_forest, graph, device, progress, maximum)
    return Forest(
        sources=graph.ids[starts], targets=graph.ids[ends], weights=weights, weight=weight
    )
