"""Approximate message passing, and the limit of what it can recover."""

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import real
from .._progress import Listener
from .._results import Result, checked, result
from .arguments import Limits
from .operator import OperatorLike
from .recovery import Method, Recovery, recover


@result
class PhaseTransition(Result):
    """The result of `phase_transition`."""

    sparsity_ratio: float
    """The most nonzeros that can be recovered, for each measurement."""
    threshold: float
    """The threshold that reaches it, in standard deviations of the noise."""


def amp(
    A: OperatorLike,
    y: ArrayLike,
    *,
    damping: float = 0.1,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find a sparse x with Ax ≈ y by approximate message passing, without being told how sparse.

    It suits matrices of independent entries with mean 0. On others it may raise a
    `DivergenceError`, and `vamp` is the one to use. A complex signal needs a complex matrix. If y
    is noisy, it settles, and estimates the `noise`.

    `damping` is the share of the previous iterate that each new one keeps: more is steadier and
    slower. The other arguments are `htp`'s.
    """
    method = Method("amp", Limits(tolerance, max_iterations), damping=damping)
    return checked("amp", recover(method, A, y, device, progress))


def vamp(
    A: OperatorLike,
    y: ArrayLike,
    *,
    damping: float = 0.15,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Do as `amp` does, also on ill-conditioned or uncentred matrices, but only on real ones.

    It factorises the matrix on the host, and an `operators.Matrix` keeps that for later calls.
    Transforms with orthonormal rows need none. Any other operator is first written out in full.
    """
    method = Method("vamp", Limits(tolerance, max_iterations), damping=damping)
    return checked("vamp", recover(method, A, y, device, progress))


def phase_transition(ratio: float) -> PhaseTransition:
    """Give the limit of recovery by `amp` and `basis_pursuit`, for large Gaussian matrices.

    `ratio` is the measurements for each unknown: above 0, and at most 1.

    Examples
    --------
    >>> round(sw.phase_transition(0.5).sparsity_ratio, 3)
    0.386
    """
    sparsity_ratio, threshold = _native.phase_transition(real("ratio", ratio))
    return PhaseTransition(sparsity_ratio=sparsity_ratio, threshold=threshold)
