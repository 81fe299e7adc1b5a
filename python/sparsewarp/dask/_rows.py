"""A matrix and its measurements as blocks of rows, which stay on the workers."""

from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
import scipy.sparse
from dask import delayed
from numpy.typing import ArrayLike, NDArray

from .._arguments import reals
from .._sensing.arguments import is_sparse
from .._sensing.operator import Matrix, back_project, measure
from ._cluster import Cluster, Device, Held, device_here, size_as_matrix

Doubles = NDArray[np.float64]
Columns = NDArray[np.intp]


class Block(NamedTuple):
    values: Any
    """An array or a sparse matrix, to take columns from. `matrix` shares it."""
    matrix: Matrix
    y: Doubles


class Residual(NamedTuple):
    """What is known of r = y − Ax."""

    correlations: Doubles
    """Aᵀr."""
    square: float
    """r·r."""
    overlap: float
    """r·y."""


def _block(values: Any, y: Any, first: int) -> Held[Block]:
    if is_sparse(values):
        values = scipy.sparse.csc_array(values, dtype=np.float64)
    else:
        values = reals("A", values, np.float64, dimensions=2)
    y = reals("y", y, np.float64)
    for row in np.flatnonzero(~np.isfinite(y))[:1]:
        raise ValueError(f"`y` has {y[row]} at row {first + row}")
    try:
        matrix = Matrix(values)
    except ValueError as error:
        raise ValueError(f"in A[{first}:{first + len(y)}], {error}") from None
    return Held(Block(values, matrix, y), size_as_matrix(values) + y.nbytes)


def _residual(block: Held[Block], support: Columns, entries: Doubles, device: Device) -> Doubles:
    (_, matrix, y), name = block.value, device_here(device)
    x = np.zeros(matrix.shape[1])
    x[support] = entries
    r = y - measure(matrix, x, device=name)
    return np.append(back_project(matrix, r, device=name), [r @ r, r @ y])


def _gram(block: Held[Block], columns: Columns) -> Doubles:
    values, _, y = block.value
    taken = values[:, columns]
    products, overlaps = taken.T @ taken, taken.T @ y
    square = products.toarray() if is_sparse(products) else products
    return np.block([[square, overlaps[:, np.newaxis]], [overlaps, y @ y]])


def _aligned(A: da.Array, y: ArrayLike) -> tuple[da.Array, da.Array]:
    """Both in the same blocks of whole rows."""
    if not isinstance(A, da.Array):
        raise TypeError(f"`A` is a {type(A).__name__}, but must be a Dask array")
    values = da.asarray(y)
    for name, array, dimensions in ("A", A, 2), ("y", values, 1):
        if np.isnan(array.size):
            raise ValueError(f"`{name}` has chunks of unknown size: call compute_chunk_sizes()")
        if array.ndim != dimensions or not array.size:
            wanted = f"{dimensions}-D and not empty"
            raise ValueError(f"`{name}` has the shape {array.shape}, but must be {wanted}")
        if array.dtype.kind not in "biufO":
            raise TypeError(f"`{name}` has the type {array.dtype}, but must hold real numbers")
    if len(values) != len(A):
        raise ValueError(f"`y` has {len(values)} values, but `A` has {len(A)} rows")
    heights = tuple(height for height in A.chunks[0] if height)
    return A.rechunk((heights, -1)), values.rechunk((heights,))


class Rows:
    """All that LASSO needs to know of A and y is a sum over the blocks."""

    def __init__(self, cluster: Cluster, device: Device, A: da.Array, y: ArrayLike) -> None:
        A, values = _aligned(A, y)
        firsts = np.cumsum([0, *A.chunks[0][:-1]]).tolist()
        blocks = map(delayed(_block), A.to_delayed().flat, values.to_delayed(), firsts)
        self.cluster, self.device, self.width = cluster, device, A.shape[1]
        self.blocks = cluster.compute(list(blocks))

    def residual(self, x: Doubles) -> Residual:
        support = np.flatnonzero(x)
        sums = self._sum(
            partial(_residual, support=support, entries=x[support], device=self.device)
        )
        return Residual(sums[:-2], *sums[-2:])

    def gram(self, columns: Columns) -> Doubles:
        """BᵀB, where B has these columns of A and then y."""
        return self._sum(partial(_gram, columns=columns))

    def _sum(self, task: partial[Doubles]) -> Doubles:
        terms = self.cluster.map(task, self.cluster.beside(self.blocks), self.blocks)
        return np.asarray(self.cluster.total(terms))
