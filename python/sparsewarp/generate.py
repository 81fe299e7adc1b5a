"""Seeded edges and weights, for `Graph.from_edges`, and seeded problems for the solvers.

>>> sw.Graph.from_edges(*sw.generate.grid(2, 3), directed=False)
<sparsewarp.Graph of 6 vertices and 7 undirected edges>
"""

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import real, whole
from ._sensing.arguments import lengths

__all__ = [
    "conditioned_matrix",
    "gaussian_matrix",
    "grid",
    "kronecker",
    "low_rank_problem",
    "radial_positions",
    "random_positions",
    "random_signs",
    "scan_problem",
    "sparse_problem",
    "sparse_signal",
    "weights",
]


def kronecker(
    scale: int, edge_factor: int = 16, seed: int = 0
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Give the sources and targets of a Graph500 graph, on vertices below ``2**scale``.

    There are ``edge_factor * 2**scale`` edges, with self-loops and repeats among them.
    """
    return _native.generate_kronecker(
        whole("scale", scale, bits=32), whole("edge_factor", edge_factor), whole("seed", seed)
    )


def grid(rows: int, columns: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Give the sources and targets of a grid's edges, which lead right and down.

    A vertex is ``row * columns + column``.
    """
    return _native.generate_grid(whole("rows", rows, bits=32), whole("columns", columns, bits=32))


def weights(count: int, seed: int = 0) -> NDArray[np.float64]:
    """Give whole weights from 1 to 255, as the GAP benchmark uses."""
    return _native.generate_weights(whole("count", count), whole("seed", seed))


def _size(rows: int, columns: int) -> tuple[int, int]:
    return whole("rows", rows), whole("columns", columns)


def random_signs(length: int, seed: int = 0) -> NDArray[np.float64]:
    """Give values of ±1."""
    return _native.random_signs(whole("length", length), whole("seed", seed))


def random_positions(length: int, count: int, seed: int = 0) -> NDArray[np.int64]:
    """Give `count` distinct positions below `length`, in ascending order."""
    options = whole("length", length), whole("count", count), whole("seed", seed)
    return _native.random_positions(*options)


def radial_positions(shape: tuple[int, int], lines: int) -> NDArray[np.int64]:
    """Give the positions of a picture's Fourier transform on lines through the constant term."""
    return _native.radial_positions(lengths("shape", shape), whole("lines", lines))


def gaussian_matrix(
    rows: int, columns: int, mean: float = 0.0, seed: int = 0
) -> NDArray[np.float64]:
    """Give (G + `mean`) / √`rows`, where G has independent standard normal entries."""
    values = _native.gaussian_matrix(_size(rows, columns), real("mean", mean), whole("seed", seed))
    return values.reshape(columns, rows).T


def conditioned_matrix(
    rows: int, columns: int, condition: float, seed: int = 0
) -> NDArray[np.float64]:
    """Give a random matrix whose singular values fall geometrically, by `condition` in all."""
    options = real("condition", condition), whole("seed", seed)
    return _native.conditioned_matrix(_size(rows, columns), *options).reshape(columns, rows).T


def sparse_signal(length: int, sparsity: int, seed: int = 0) -> NDArray[np.float64]:
    """Give a signal with `sparsity` entries of ±1 at random places."""
    options = whole("length", length), whole("sparsity", sparsity), whole("seed", seed)
    return _native.sparse_signal(*options)


def sparse_problem(
    rows: int, columns: int, sparsity: int, seed: int = 0
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Give a `gaussian_matrix` A, a `sparse_signal` x, and its measurements y = Ax."""
    options = whole("sparsity", sparsity), whole("seed", seed)
    matrix, signal, measurements = _native.sparse_problem(_size(rows, columns), *options)
    return matrix.reshape(columns, rows).T, signal, measurements


def low_rank_problem(
    rows: int, columns: int, rank: int, entries: int, seed: int = 0
) -> tuple[
    NDArray[np.float64],
    NDArray[np.float64],
    tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]],
]:
    """Give normal factors L and R, and the (rows, columns, values) of random entries of LRᵀ."""
    options = whole("rank", rank), whole("entries", entries), whole("seed", seed)
    left, right, observed = _native.low_rank_problem(_size(rows, columns), *options)
    return left.reshape(rows, rank), right.reshape(columns, rank), observed


def scan_problem(
    rows: int, columns: int, coils: int, acceleration: float, seed: int = 0
) -> tuple[NDArray[np.complex128], NDArray[np.complex128], NDArray[np.complex128]]:
    """Give the k-space of a phantom, the coils' maps and the phantom, for `mri.reconstruct`.

    It takes one sample in `acceleration`, more densely towards the centre, and the central 24×24.
    """
    options = whole("coils", coils), real("acceleration", acceleration), whole("seed", seed)
    kspace, maps, image = _native.scan_problem(_size(rows, columns), *options)
    shape = coils, rows, columns
    return kspace.reshape(shape), maps.reshape(shape), image.reshape(rows, columns)
