"""One step of each named kernel, on any device: a reference for those who launch its `ptx`.

Like the kernels, the graph steps know vertices by position and work in float32 and uint32. The
sensing steps follow their first array's precision; `soft_threshold` and `hard_threshold` are in the
package itself. All leave their arguments unchanged.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import real, reals, whole, wholes
from ._graphs.graph import Graph
from ._graphs.job import run
from ._progress import call
from ._sensing.arguments import Numbers, floats

__all__ = [
    "amp_onsager",
    "bfs_level",
    "community_label",
    "correlate",
    "csr_spmv_bool",
    "dijkstra_relax",
    "fw_inner",
    "iht_step",
    "pagerank_step",
    "svt_threshold",
    "triangle_count",
    "tv_grad",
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


def correlate(phi: ArrayLike, r: ArrayLike, *, device: str = "auto") -> Numbers:
    """Give Φᵀr. This uploads Φ on every call, which an `operators.Matrix` does not."""
    matrix = floats("phi", phi, 2)
    vector = reals("r", r, matrix.dtype.type)
    if len(vector) != len(matrix):
        raise ValueError(f"`r` has {len(vector)} values, but `phi` has {len(matrix)} rows")
    return _native.correlate(call(device), matrix, vector, matrix.shape[1])


def iht_step(x: ArrayLike, grad: ArrayLike, mu: float, *, device: str = "auto") -> Numbers:
    """Give ``x + mu * grad``, with one rounding an element."""
    x = floats("x", x, 1)
    return _native.iht_step(call(device), x, reals("grad", grad, x.dtype.type), real("mu", mu))


def amp_onsager(
    residual: ArrayLike, z_prev: ArrayLike, b_over_m: float, *, device: str = "auto"
) -> Numbers:
    """Give ``residual + b_over_m * z_prev``, with one rounding an element."""
    residual = floats("residual", residual, 1)
    z_prev = reals("z_prev", z_prev, residual.dtype.type)
    return _native.amp_onsager(call(device), residual, z_prev, real("b_over_m", b_over_m))


def svt_threshold(sigma: ArrayLike, tau: float, *, device: str = "auto") -> Numbers:
    """Shrink singular values: ``max(sigma - tau, 0)``."""
    return _native.svt_threshold(call(device), floats("sigma", sigma, 1), real("tau", tau))


def tv_grad(x: ArrayLike, *, device: str = "auto") -> Numbers:
    """Give ``x[i + 1] - x[i]`` at each position, and 0 at the last."""
    return _native.tv_grad(call(device), floats("x", x, 1))
