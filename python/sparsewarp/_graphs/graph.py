"""The graph, and the ways to build one from what is in memory."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import check_flags, reals, wholes
from .._results import PICKLE_VERSION, State, unpickled
from .arcs import Arcs
from .ids import IdArray, Ids, as_ids, numbered
from .results import Edges

if TYPE_CHECKING:
    import networkx
    import pandas
    import scipy.sparse

Duplicates: TypeAlias = Literal["min", "max", "sum"]


def building(directed: bool, duplicates: str, drop_self_loops: bool) -> tuple[bool, str, bool]:
    """How edges become a graph, as the extension takes it."""
    check_flags(directed=directed, drop_self_loops=drop_self_loops)
    return directed, str(duplicates), drop_self_loops


class Graph:
    """An immutable graph, whose vertices have any hashable ids and whose edges may have weights.

    Make one with `from_edges`, `from_scipy`, `from_pandas`, `from_networkx` or `read_graph`. It
    keeps what jobs derive from it and upload to a GPU, so a second job starts sooner. A pickle
    leaves those out.
    """

    def __init__(self, native: _native.Graph, ids: Ids | None = None) -> None:
        if not isinstance(native, _native.Graph):
            raise TypeError("make a Graph with Graph.from_edges, or another Graph.from_ method")
        self._native = native
        self._ids = ids or Ids(np.arange(native.vertex_count, dtype=np.int64))
        self._merged_edges = native.merged_edges
        if len(self.ids) != native.vertex_count:
            raise ValueError(f"there are {len(self.ids)} ids for {native.vertex_count} vertices")

    @classmethod
    def from_edges(
        cls,
        sources: Iterable[Hashable],
        targets: Iterable[Hashable],
        weights: ArrayLike | None = None,
        directed: bool = True,
        *,
        ids: Iterable[Hashable] | None = None,
        duplicates: Duplicates = "min",
        drop_self_loops: bool = False,
    ) -> Self:
        """Build a graph with an edge from each of `sources` to its partner in `targets`.

        Parameters
        ----------
        weights
            A finite number for each edge. An edge of weight 0 is still an edge.
        ids
            Every vertex, those without edges too, in the order that results should have. By
            default integers ascend, and other ids come as they first appear.
        duplicates
            Which weight a repeated edge gets. With ``"sum"``, an edge without one counts 1.

        Examples
        --------
        >>> sw.Graph.from_edges([30, 10], [10, 20]).ids
        array([10, 20, 30])
        """
        starts, ends = as_ids("sources", sources), as_ids("targets", targets)
        if len(starts) != len(ends):
            raise ValueError(f"there are {len(starts)} sources but {len(ends)} targets")
        if ids is None:
            distinct, (starts, ends) = numbered(sources=starts, targets=ends)
            known = Ids(distinct)
        else:
            known = Ids.given(ids)
            starts, ends = known.positions("sources", starts), known.positions("targets", ends)
        lengths = None if weights is None else reals("weights", weights, np.float64)
        rules = building(directed, duplicates, drop_self_loops)
        return cls(_native.Graph.from_edges(len(known.array), starts, ends, lengths, rules), known)

    @classmethod
    def from_scipy(
        cls,
        matrix: "scipy.sparse.sparray | scipy.sparse.spmatrix",
        directed: bool = True,
        *,
        ids: Iterable[Hashable] | None = None,
        drop_self_loops: bool = False,
    ) -> Self:
        """Build a graph in which the stored entry (i, j) of a square matrix is an edge from i to j.

        As in ``scipy.sparse.csgraph``, a stored 0 is an edge, and an undirected edge gets the
        lesser of (i, j) and (j, i). In a boolean matrix each True is an edge, without a weight.
        `ids` names the rows, which are otherwise 0 to n - 1.
        """
        if not hasattr(matrix, "tocsr"):
            raise TypeError(
                f"`matrix` is a {type(matrix).__name__}, but must be sparse: "
                "scipy.sparse.csr_array(matrix) makes an edge of each value that is not 0"
            )
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise ValueError(f"`matrix` has the shape {matrix.shape}, but must be square")
        if matrix.format not in ("csr", "csc"):
            matrix = matrix.tocsr()
        is_boolean = matrix.dtype == bool
        if not matrix.has_canonical_format or (is_boolean and not matrix.data.all()):
            # To SciPy, an entry that is stored twice stands for the sum.
            matrix = matrix.copy()
            matrix.sum_duplicates()
            if is_boolean:
                matrix.eliminate_zeros()
        stored = matrix.nnz
        native = _native.Graph.from_compressed(
            wholes("indptr", matrix.indptr, np.uintp, below=stored + 1),
            wholes("indices", matrix.indices[:stored], np.uint32, below=matrix.shape[0]),
            None if is_boolean else reals("matrix", matrix.data[:stored], np.float64),
            matrix.format == "csc",
            building(directed, "min", drop_self_loops),
        )
        return cls(native, None if ids is None else Ids.given(ids))

    @classmethod
    def from_pandas(
        cls,
        edges: "pandas.DataFrame",
        source: Hashable = "source",
        target: Hashable = "target",
        weight: Hashable | None = None,
        directed: bool = True,
        *,
        ids: Iterable[Hashable] | None = None,
        duplicates: Duplicates = "min",
        drop_self_loops: bool = False,
    ) -> Self:
        """Build a graph from the named columns of a table. The rest is as for `from_edges`."""
        if not hasattr(edges, "columns"):
            raise TypeError(f"`edges` is a {type(edges).__name__}, but must be a DataFrame")

        def column(name: Hashable) -> Any:
            if name not in edges.columns:
                raise KeyError(f"there is no column {name!r} among {list(edges.columns)}")
            return edges[name]

        return cls.from_edges(
            column(source),
            column(target),
            None if weight is None else column(weight),
            directed,
            ids=ids,
            duplicates=duplicates,
            drop_self_loops=drop_self_loops,
        )

    @classmethod
    def from_networkx(
        cls,
        graph: "networkx.Graph",
        weight: Hashable | None = "weight",
        *,
        duplicates: Duplicates = "min",
        drop_self_loops: bool = False,
    ) -> Self:
        """Copy a NetworkX graph of any class. Its nodes are the ids, in the same order.

        Parameters
        ----------
        weight
            The edge attribute that holds the weight. An edge without it counts 1, and if no edge
            has it, the graph has no weights.
        duplicates
            Which weight the parallel edges of a multigraph get.

        Examples
        --------
        >>> import networkx as nx
        >>> sw.Graph.from_networkx(nx.karate_club_graph())
        <sparsewarp.Graph of 34 vertices and 78 weighted, undirected edges>
        """
        if not hasattr(graph, "adjacency"):
            raise TypeError(f"`graph` is a {type(graph).__name__}, but must be a NetworkX graph")
        check_flags(drop_self_loops=drop_self_loops)
        arcs = Arcs.of(graph, {node: position for position, node in enumerate(graph)}, weight)
        return cls(arcs.build(duplicates, drop_self_loops), Ids.given(graph))

    @property
    def ids(self) -> IdArray:
        """Each vertex's id, in the order of every result: int64 if all fit, or else objects."""
        return self._ids.array

    @property
    def vertex_count(self) -> int:
        """The number of vertices."""
        return self._native.vertex_count

    @property
    def edge_count(self) -> int:
        """The number of edges after merging. An undirected edge counts once."""
        return self._native.edge_count

    @property
    def merged_edges(self) -> int:
        """How many of the given edges repeated another, and were merged into it."""
        return self._merged_edges

    @property
    def directed(self) -> bool:
        """Whether edges have a direction."""
        return self._native.directed

    @property
    def weighted(self) -> bool:
        """Whether edges have weights. If not, each counts as 1."""
        return self._native.weighted

    def position(self, vertex: Hashable) -> int:
        """Find where a vertex stands in `ids`, and so in every result, or raise KeyError."""
        return self._ids.position(vertex)

    def positions(self, vertices: Iterable[Hashable]) -> NDArray[np.int32]:
        """Find the `position` of each vertex."""
        return self._ids.positions("vertices", vertices).view(np.int32)

    def neighbours(self, vertex: Hashable) -> IdArray:
        """List the ids at the ends of the edges that leave a vertex."""
        return self.ids[self._native.neighbours(self.position(vertex))]

    def edges(self) -> Edges:
        """List every edge once. An undirected edge's source is the end that is earlier in `ids`."""
        offsets, targets, weights = self._native.rows(each_edge_once=True)
        return Edges(
            sources=np.repeat(self.ids, np.diff(offsets)),
            targets=self.ids[targets],
            weights=np.ones(len(targets)) if weights is None else weights,
        )

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """Make the adjacency matrix, in the order of `ids`. An edge without a weight is a 1."""
        from scipy.sparse import csr_array

        offsets, targets, weights = self._native.rows(each_edge_once=False)
        values = np.ones(len(targets)) if weights is None else weights
        # Much of SciPy takes only 32-bit indices.
        starts = offsets.astype(np.int32) if len(targets) < 1 << 31 else offsets
        return csr_array((values, targets, starts), shape=(self.vertex_count,) * 2)

    def __contains__(self, vertex: Hashable) -> bool:
        try:
            self.position(vertex)
        except KeyError:
            return False
        return True

    def __repr__(self) -> str:
        kind = ("weighted, " if self.weighted else "") + ("" if self.directed else "un")
        edges = f"{self.edge_count} {kind}directed edges"
        return f"<sparsewarp.Graph of {self.vertex_count} vertices and {edges}>"

    def __getstate__(self) -> State:
        offsets, targets, weights = self._native.rows(each_edge_once=True)
        return PICKLE_VERSION, {
            "ids": self.ids,
            "offsets": offsets,
            "targets": targets,
            "weights": weights,
            "directed": self.directed,
            "merged_edges": self.merged_edges,
        }

    def __setstate__(self, state: State) -> None:
        values = unpickled(state)
        weights = values["weights"]
        native = _native.Graph.from_compressed(
            values["offsets"].astype(np.uintp),
            values["targets"].astype(np.uint32),
            None if weights is None else reals("weights", weights, np.float64),
            False,
            (values["directed"], "min", False),
        )
        Graph.__init__(self, native, Ids(values["ids"]))
        self._merged_edges = values["merged_edges"]
