"""Solvers that are told how sparse the signal is."""

from numpy.typing import ArrayLike

from .._arguments import whole
from .._progress import Listener
from .._results import checked
from .arguments import Limits
from .operator import OperatorLike
from .recovery import Method, Recovery, recover


def htp(
    A: OperatorLike,
    y: ArrayLike,
    sparsity: int,
    *,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find an x with at most `sparsity` nonzeros and Ax ≈ y, by hard thresholding pursuit.

    It usually needs only a handful of passes over the matrix. Columns may have any length.

    Parameters
    ----------
    A
        An array, a SciPy sparse matrix, a `LinearOperator`, or one of `sparsewarp.operators`.
        A matrix sets the precision: float32 stays so, and most else becomes float64.
    y
        The measurements, or a column of them for each signal of a batch. A batch shares its passes
        over the matrix. If A or y is complex, so is x.
    tolerance
        Stop once ‖y − Ax‖ / ‖y‖ is at most this, or x has settled to within it. The default is
        1e-10 in float64 and 1e-6 in float32.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 1,000.

    Examples
    --------
    >>> A, x, y = sw.generate.sparse_problem(100, 400, sparsity=8)
    >>> bool(abs(sw.htp(A, y, 8).signal - x).max() < 1e-8)
    True
    """
    method = Method("htp", Limits(tolerance, max_iterations), whole("sparsity", sparsity))
    return checked("htp", recover(method, A, y, device, progress))


def iht(
    A: OperatorLike,
    y: ArrayLike,
    sparsity: int,
    *,
    step: float | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find an x with at most `sparsity` nonzeros and Ax ≈ y, by iterative hard thresholding.

    It scales the columns and chooses each step. With a `step`, it runs the textbook iteration on
    the matrix as it is, which diverges if that is too large. The other arguments are `htp`'s.
    """
    method = Method("iht", Limits(tolerance, max_iterations), whole("sparsity", sparsity), step)
    return checked("iht", recover(method, A, y, device, progress))


def omp(
    A: OperatorLike,
    y: ArrayLike,
    sparsity: int | None = None,
    *,
    noise: float | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find a sparse x with Ax ≈ y by orthogonal matching pursuit, one column an iteration.

    It stops at `sparsity` columns, or once ‖y − Ax‖ is at most `noise`; give either or both.
    Columns compete as if they had one length. The other arguments are `htp`'s, but the default
    `max_iterations` allows for every column.

    Examples
    --------
    >>> sw.omp([[1, 0], [0, 1]], [0.25, 2], noise=0.5).signal
    array([0., 2.])
    """
    if sparsity is None and noise is None:
        raise TypeError("omp needs a `sparsity` or a `noise`")
    method = Method("omp", Limits(tolerance, max_iterations), sparsity, noise=noise)
    return checked("omp", recover(method, A, y, device, progress))
