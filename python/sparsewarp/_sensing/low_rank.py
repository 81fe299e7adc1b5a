"""Matrix completion and robust PCA."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import check_flags, whole, whole_or_none
from .._progress import Listener, call
from .._results import Iterated, checked, result
from .arguments import (
    Floats,
    Indices,
    Limits,
    floats,
    is_sparse,
    positions_below,
    real_or_none,
    stored,
    two_lengths,
)
from .operator import Sparse

if TYPE_CHECKING:
    from .._native import _Factored

Entries: TypeAlias = tuple[NDArray[np.uintp], NDArray[np.uintp], Floats]

# Entries are predicted so many at a time, since each takes a row of both factors.
_PREDICTED_TOGETHER = 1 << 16


@result
class LowRank(Iterated):
    """The matrix U·diag(S)·Vᵀ, where U and V have orthonormal columns.

    After `complete`, `residual` is how far it misses the observed entries, over their norm.
    """

    left: Floats
    """U, with a row for each row of the matrix."""
    singular_values: Floats
    """S, greatest first."""
    right: Floats
    """V, with a row for each column of the matrix."""
    unobserved_rows: Indices
    """The rows with no observed entry. Nothing can be known of them, and they are given as 0."""
    unobserved_columns: Indices
    lam: float | None
    """The λ that was given, or one that would shrink as much as cross-validation chose to."""
    held_out_error: float | None
    """After cross-validation, the root mean square error on the entries that were held out."""

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and the columns of the whole matrix."""
        return len(self.left), len(self.right)

    @property
    def rank(self) -> int:
        """The number of singular values."""
        return len(self.singular_values)

    def to_numpy(self) -> Floats:
        """Make the whole matrix."""
        return (self.left * self.singular_values) @ self.right.T

    def predict(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """Give the entry at each pair of a row and a column, without making the whole matrix."""
        pairs = np.broadcast_arrays(rows, columns)
        i = positions_below("rows", pairs[0].ravel(), self.shape[0])
        j = positions_below("columns", pairs[1].ravel(), self.shape[1])
        entries = np.empty(len(i), self.left.dtype)
        for first in range(0, len(i), _PREDICTED_TOGETHER):
            some = slice(first, first + _PREDICTED_TOGETHER)
            entries[some] = (self.left[i[some]] * self.right[j[some]]) @ self.singular_values
        return entries.reshape(pairs[0].shape)


@result
class Separation(Iterated):
    """The result of `robust_pca`. Its `residual` is ‖M − L − S‖ / ‖L‖."""

    low_rank: LowRank
    sparse: Floats
    lam: float


def _low_rank(found: "_Factored", shape: tuple[int, ...]) -> LowRank:
    (left, values, right), unobserved, (lam, error), (iterations, residual, stop) = found
    return LowRank(
        left=left.reshape(shape[0], len(values)),
        singular_values=values,
        right=right.reshape(shape[1], len(values)),
        unobserved_rows=unobserved[0],
        unobserved_columns=unobserved[1],
        lam=lam,
        held_out_error=error,
        iterations=iterations,
        residual=residual,
        stop=stop,
    )


def _listed(observed: Any) -> tuple[Any, Any, Any, tuple[int, ...]]:
    """The rows, columns and values of a matrix's observed entries, and its shape."""
    if is_sparse(observed):
        listed = stored("observed", observed).tocoo()
        return listed.row, listed.col, listed.data, listed.shape
    matrix = floats("observed", np.asarray(observed), 2)
    is_missing = np.isnan(matrix)
    if isinstance(observed, np.ndarray):
        is_missing |= getattr(observed, "mask", False)
    rows, columns = np.nonzero(~is_missing)
    return rows, columns, matrix[rows, columns], matrix.shape


def _entries(observed: Any, shape: tuple[int, int] | None) -> tuple[tuple[int, int], Entries]:
    size = None if shape is None else two_lengths("shape", shape)
    if not isinstance(observed, tuple):
        rows, columns, values, own = _listed(observed)
        if size not in (None, own):
            raise ValueError(f"`shape` is {size}, but `observed` has the shape {own}")
        size = two_lengths("observed.shape", own)
    elif len(observed) == 3:
        rows, columns, values = observed
    else:
        raise ValueError("`observed` is a tuple, so it must be (rows, columns, values)")
    ends = size or (2**31 - 1, 2**31 - 1)
    rows = positions_below("rows", rows, ends[0])
    columns = positions_below("columns", columns, ends[1])
    values = floats("values", values, 1)
    if not len(rows) == len(columns) == len(values):
        raise ValueError(
            f"there are {len(rows)} rows, {len(columns)} columns and {len(values)} values"
        )
    least = int(rows.max(initial=0)) + 1, int(columns.max(initial=0)) + 1
    return size or least, (rows, columns, values)


def complete(
    observed: ArrayLike | Sparse | tuple[ArrayLike, ArrayLike, ArrayLike],
    *,
    shape: tuple[int, int] | None = None,
    rank: int | None = None,
    lam: float | None = None,
    cross_validate: bool = False,
    seed: int = 0,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> LowRank:
    """Find the matrix of low rank that has the observed entries.

    It needs a few times rank × (rows + columns) of them, spread at random. By default it fits them
    all; for noisy ones, give a `rank` or a `lam`, or `cross_validate`.

    Parameters
    ----------
    observed
        An array with NaN or a mask where entries are missing; a SciPy sparse matrix, whose stored
        entries count even if 0; or a tuple (rows, columns, values).
    shape
        For a tuple. By default it is the least that holds the entries.
    rank
        Fit at most this rank, and shrink by as much as the noise leaves in doubt. With either
        option below, it is only a cap.
    lam
        Minimise half the squared misses plus this times the sum of the singular values. That
        shrinks towards 0, so centre the entries first.
    cross_validate
        Choose the rank and the shrinking by the error on a tenth of the entries, set by `seed`.
    tolerance
        Stop once the entries are matched to within this fraction of their norm; by default 1e-5.
        With `lam` it bounds the last step as a fraction of the residual; by default 1e-4.
    max_iterations
        For each fit. The default is 2,000.

    Examples
    --------
    >>> left, right, entries = sw.generate.low_rank_problem(60, 50, rank=2, entries=1500)
    >>> found = sw.complete(entries)
    >>> found.rank, bool(abs(found.to_numpy() - left @ right.T).max() < 0.01)
    (2, True)
    """
    check_flags(cross_validate=cross_validate)
    size, entries = _entries(observed, shape)
    found = _native.complete(
        call(device, progress),
        size,
        entries,
        whole_or_none("rank", rank),
        real_or_none("lam", lam),
        whole("seed", seed) if cross_validate else None,
        Limits(tolerance, max_iterations),
    )
    return checked("complete", _low_rank(found, size))


def robust_pca(
    matrix: ArrayLike,
    lam: float | None = None,
    *,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Separation:
    """Split a matrix M into L of low rank and sparse S, however large S's entries are.

    It minimises the sum of L's singular values plus λ‖S‖₁, with L + S = M.

    Parameters
    ----------
    lam
        The price of S. A greater one leaves more in L. The default is 1 / √max(rows, columns).
    tolerance
        Stop once ‖M − L − S‖ / ‖L‖ is at most this. The default is 1e-7 in float64 and 1e-5 in
        float32.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 1,000.
    """
    values, limits = floats("matrix", matrix, 2), Limits(tolerance, max_iterations)
    factors, sparse, used = _native.robust_pca(
        call(device, progress), values.shape, values, real_or_none("lam", lam), limits
    )
    low = _low_rank(factors, values.shape)
    found = Separation(
        low_rank=low,
        sparse=sparse.reshape(values.shape),
        lam=used,
        iterations=low.iterations,
        residual=low.residual,
        stop=low.stop,
    )
    return checked("robust_pca", found)
