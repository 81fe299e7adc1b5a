"""The results that several kinds of graph job give.

An array with a value for each vertex is in the order of `ids`, and if its values are vertices, they
are positions in `ids`. Any other list of vertices holds the ids themselves.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._results import Iterated, Result, import_pandas, result, table
from .ids import IdArray

if TYPE_CHECKING:
    import pandas


def index(ids: IdArray, name: str | None = "vertex") -> "pandas.Index":
    return import_pandas().Index(ids, name=name, tupleize_cols=False)


@result
class PerVertex(Result):
    ids: IdArray
    """The graph's ids, which give the order of the other arrays."""

    def _table(self, columns: dict[str, Any]) -> "pandas.DataFrame":
        return table(columns, index(self.ids))


@result
class Scores(PerVertex):
    """A score for each vertex."""

    scores: NDArray[np.floating[Any]]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of score, by vertex."""
        return self._table({"score": self.scores})


@result
class Ranks(Iterated, Scores):
    """Scores from an iteration. Its `residual` is how much the last one changed them."""


@result
class Edges(Result):
    """Edges, by the ids of their ends."""

    sources: IdArray
    targets: IdArray
    weights: NDArray[np.float64]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of source, target and weight."""
        return table({"source": self.sources, "target": self.targets, "weight": self.weights})


@result
class EdgeScores(Result):
    """Pairs of ids, each with a score."""

    sources: IdArray
    targets: IdArray
    scores: NDArray[np.float64]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of source, target and score."""
        return table({"source": self.sources, "target": self.targets, "score": self.scores})


@result
class Shortlists(Result):
    """The best vertices for each source, as rows of two ids and a score.

    A source's rows are together, best first. Ties go to the vertex that is earlier in the graph.
    """

    sources: IdArray
    vertices: IdArray
    scores: NDArray[np.float64]

    def to_pandas(self) -> "pandas.DataFrame":
        """Make a table of source, vertex and score."""
        return table({"source": self.sources, "vertex": self.vertices, "score": self.scores})
