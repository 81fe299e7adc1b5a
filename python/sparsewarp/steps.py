"""One step of each named graph kernel, on any device: a reference for those who launch its `ptx`.

Like the kernels, these know vertices by position and work in float32 and uint32. They leave their
arguments unchanged.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import reals, whole, wholes
from ._graphs.graph import Graph
from ._graphs.job import run
from ._progress import call

__all__ = [
    "bfs_level",
    "community_label",
    "csr_spmv_bool",
    "dijkstra_relax",
    "fw_inner",
    "pagerank_step",
    "triangle_count",
]


def _words(name: str, values: ArrayLike, least: int = 0) -> NDArray[np.uint32]:
    return wholes(name, values, np.uint32, least=least, below=1 << 32)


def bfs_level(
    graph: Graph, levels: ArrayLike, frontier: ArrayLike, depth: int, *, device: str = "auto"
) -> tuple[NDArray[np.int32], NDArray[np.uint32]]:
    """Give the level ``depth + 1`` to each neighbour of the frontier whose level is -1.

    `frontier` has a flag for each vertex. Returns the levels and the next frontier.
    """
    arrays = _words("levels", levels, least=-1), _words("frontier", frontier)
    return run(_native.bfs_level, graph, device, None, *arrays, whole("depth", depth, bits=31))


def dijkstra_relax(
    graph: Graph, distances: ArrayLike, vertex: int, *, device: str = "auto"
) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
    """Relax the edges that leave `vertex`. Returns the distances, and a 1 for each that fell."""
    distances, vertex = reals("distances", distances, np.float32), whole("vertex", vertex, bits=32)
    return run(_native.dijkstra_relax, graph, device, None, distances, vertex)


def fw_inner(distances: ArrayLike, via: int, *, device: str = "auto") -> NDArray[np.float32]:
    """Shorten a square matrix's distances by the paths through `via`, as Floyd and Warshall do."""
    matrix = reals("distances", distances, np.float32, dimensions=2)
    found = _native.fw_inner(call(device), matrix, len(matrix), whole("via", via, bits=32))
    return found.reshape(matrix.shape)


def csr_spmv_bool(graph: Graph, words: ArrayLike, *, device: str = "auto") -> NDArray[np.uint32]:
    """Give each vertex the bitwise OR of its neighbours' words."""
    return run(_native.csr_spmv_bool, graph, device, None, _words("words", words))


def pagerank_step(
    graph: Graph, ranks: ArrayLike, damping: float = 0.85, *, device: str = "auto"
) -> NDArray[np.float32]:
    """Do one iteration of PageRank, in which a vertex without outgoing edges loses its rank."""
    ranks = reals("ranks", ranks, np.float32)
    return run(_native.pagerank_step, graph, device, None, ranks, damping)


def community_label(graph: Graph, labels: ArrayLike, *, device: str = "auto") -> NDArray[np.uint32]:
    """Give each vertex its neighbours' most frequent label, and the smallest on a tie."""
    return run(_native.community_label, graph, device, None, _words("labels", labels))


def triangle_count(graph: Graph, *, device: str = "auto") -> NDArray[np.uint32]:
    """Count the triangles of which each vertex is the lowest corner."""
    return run(_native.triangle_count, graph, device, None)
