"""Community detection, which ignores the edges' direction."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import whole, whole_or_none, wholes
from .._progress import Listener
from .._results import Stop, Stopped, checked, result
from .graph import Graph
from .ids import as_ids, numbered
from .job import ids_of, run
from .results import PerVertex

if TYPE_CHECKING:
    import pandas


@result
class Communities(Stopped, PerVertex):
    """The result of `leiden`, `louvain` or `label_propagation`."""

    labels: NDArray[np.int32]
    """For each vertex, the position of the first in its community.

    After a fixed number of iterations, it is the label that the vertex then has.
    """
    count: int
    """The number of communities."""
    modularity: float
    """For Leiden and Louvain it counts self-loops, and has their weights and resolution."""
    iterations: int
    """The rounds of label propagation, or the passes through all levels."""

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of community, by vertex. A community has the id of its label."""
        return self._table({"community": self.ids[self.labels]})


def _communities(
    graph: Graph, found: tuple[NDArray[np.int32], int, float, int, Stop]
) -> Communities:
    labels, count, quality, done, stop = found
    return Communities(
        ids=graph.ids, labels=labels, count=count, modularity=quality, iterations=done, stop=stop
    )


def leiden(
    graph: Graph,
    *,
    weighted: bool = False,
    resolution: float = 1.0,
    seed: int = 0,
    device: str = "auto",
    progress: Listener = None,
) -> Communities:
    """Find connected communities of high modularity.

    Parameters
    ----------
    weighted
        Use the weights, which must not be negative.
    resolution
        A higher one gives smaller communities, and 0 gives the components.
    seed
        It gives the same communities on every device and any number of threads.

    Examples
    --------
    >>> two_triangles = sw.Graph.from_edges([0, 1, 2, 2, 3, 4, 5], [1, 2, 0, 3, 4, 5, 3])
    >>> sw.leiden(two_triangles).labels.tolist()
    [0, 0, 0, 3, 3, 3]
    """
    found = run(_native.leiden, graph, device, progress, weighted, resolution, whole("seed", seed))
    return checked("leiden", _communities(graph, found))


def louvain(
    graph: Graph,
    *,
    weighted: bool = False,
    resolution: float = 1.0,
    seed: int = 0,
    device: str = "auto",
    progress: Listener = None,
) -> Communities:
    """Find communities of high modularity, which unlike those of `leiden` may not be connected."""
    found = run(_native.louvain, graph, device, progress, weighted, resolution, whole("seed", seed))
    return checked("louvain", _communities(graph, found))


def label_propagation(
    graph: Graph,
    *,
    iterations: int | None = None,
    initial_labels: ArrayLike | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Communities:
    """Let each vertex take its neighbours' most frequent label, ignoring weights and self-loops.

    Parameters
    ----------
    iterations
        Run up to this many rounds by LDBC's rule, in which all vertices vote at once and the
        smallest label wins a tie. By default it runs until no vertex would change.
    initial_labels
        A label below the number of vertices for each, as in `Communities.labels`.
    """
    if initial_labels is not None:
        count = len(ids_of(graph).array)
        initial_labels = wholes("initial_labels", initial_labels, np.uint32, below=count)
    rounds = whole_or_none("iterations", iterations)
    found = run(_native.label_propagation, graph, device, progress, rounds, initial_labels)
    return checked("label_propagation", _communities(graph, found), is_fixed=rounds is not None)


def modularity(graph: Graph, labels: Iterable[Hashable]) -> float:
    """Find the share of edges inside communities, less the share expected by chance.

    `labels` has any hashable value for each vertex, in the order of `Graph.ids`; a dict or Series
    has it under the vertex's id. Weights and self-loops are ignored.
    """
    ids = ids_of(graph).array
    if hasattr(labels, "items"):
        label_of = dict(labels.items())
        if unlabelled := [vertex for vertex in ids.tolist() if vertex not in label_of]:
            raise KeyError(f"`labels` has no label for {unlabelled[0]!r}")
        labels = [label_of[vertex] for vertex in ids.tolist()]
    _, [numbers] = numbered(labels=as_ids("labels", labels))
    return _native.modularity(graph._native, numbers)
