"""Solvers that minimise ‖x‖₁."""

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import reals, whole
from .._progress import Listener, call
from .._results import checked
from .arguments import Limits
from .operator import OperatorLike
from .recovery import Method, Recovery, operands, recover, recovery


def _check_penalty(lam: float | None, ratio: float | None) -> None:
    if (lam is None) == (ratio is None):
        raise TypeError("LASSO needs one of `lam` and `ratio`, and not both")


def lasso(
    A: OperatorLike,
    y: ArrayLike,
    lam: float | None = None,
    *,
    ratio: float | None = None,
    nonnegative: bool = False,
    working_sets: bool = True,
    step: float | None = None,
    start: ArrayLike | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find the x that minimises ½‖y − Ax‖² + λ‖x‖₁. `A` and `y` are as for `htp`.

    Parameters
    ----------
    lam
        λ. scikit-learn's `alpha` is this over the number of rows.
    ratio
        λ instead as a fraction of each signal's least λ that gives x = 0.
    nonnegative
        Allow x no negative entry.
    working_sets
        Whether a stored matrix may be solved by working sets, as well as by FISTA.
    step
        Run FISTA with this fixed step, on the matrix as it is.
    start
        Begin at this x, such as the solution for a nearby λ. It is for one real signal.
    tolerance
        Stop once the relative duality gap is at most this. The default is 1e-8 in float64 and
        1e-4 in float32.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 10,000.

    Examples
    --------
    >>> sw.lasso([[1, 0], [0, 1]], [3, 0.5], lam=1).signal.round(6)
    array([2., 0.])
    """
    _check_penalty(lam, ratio)
    method = Method(
        "lasso",
        Limits(tolerance, max_iterations),
        lam=lam,
        ratio=ratio,
        nonnegative=nonnegative,
        working_sets=working_sets,
        step=step,
    )
    if start is None:
        return checked("lasso", recover(method, A, y, device, progress))
    native, values = operands(A, y, 1, real_only="`start`")
    first = reals("start", start, values.dtype.type)
    found = _native.lasso_from(call(device, progress), native, values, method, first)
    return checked("lasso", recovery(found, first.shape, is_batch=False))


def lasso_path(
    A: OperatorLike,
    y: ArrayLike,
    lam: float | None = None,
    *,
    ratio: float | None = None,
    points: int = 100,
    nonnegative: bool = False,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Solve `lasso` for one real signal at so many `points`, each from the one before.

    λ falls evenly in logarithm, from the least that gives x = 0 down to `lam` or `ratio`; by
    default to a ratio of 0.001. The result is a batch, with a column and a `lam` for each point.

    Examples
    --------
    >>> sw.lasso_path([[1, 0], [0, 1]], [16, 2], lam=1, points=3).signal.round(6)
    array([[ 0., 12., 15.],
           [ 0.,  0.,  1.]])
    """
    if lam is None and ratio is None:
        ratio = 1e-3
    _check_penalty(lam, ratio)
    limits = Limits(tolerance, max_iterations)
    method = Method("lasso", limits, lam=lam, ratio=ratio, nonnegative=nonnegative)
    native, values = operands(A, y, 1, real_only="lasso_path")
    found = _native.lasso_path(
        call(device, progress), native, values, method, whole("points", points)
    )
    return checked("lasso_path", recovery(found, native.shape[1:], is_batch=True))


def basis_pursuit(
    A: OperatorLike,
    y: ArrayLike,
    *,
    noise: float = 0.0,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find the x of least ‖x‖₁ with ‖y − Ax‖ at most `noise`. `A` and `y` are as for `htp`.

    It needs no sparsity, and suits any operator. A bound that cannot be met is a `ValueError`.

    Parameters
    ----------
    tolerance
        Stop once ‖y − Ax‖ is within this fraction of ‖y‖ of its bound, and the duality gap is
        within a hundred times this. The default is 1e-10 in float64 and 1e-6 in float32.
    max_iterations
        Give up after this many, over all the LASSO solves. The default is 10,000.
    """
    method = Method("basis_pursuit", Limits(tolerance, max_iterations), noise=noise)
    return checked("basis_pursuit", recover(method, A, y, device, progress))
