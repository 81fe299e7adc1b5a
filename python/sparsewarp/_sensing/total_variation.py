"""Signals and pictures with flat parts."""

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import real
from .._progress import Listener, call
from .._results import checked
from .arguments import Limits, Shape, floats, lengths
from .operator import OperatorLike
from .recovery import Method, Recovery, recover, recovery


def tv_denoise(
    values: ArrayLike,
    lam: float,
    *,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Denoise a signal or a 2-D picture f: minimise ½‖x − f‖² + λ·TV(x), which keeps edges.

    Parameters
    ----------
    lam
        λ, in the units of the values. In a picture, TV is isotropic.
    tolerance
        Stop once the relative duality gap is at most this. The default is 1e-6 in float64 and
        1e-4 in float32. The CPU solves a signal exactly.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 20,000.

    Examples
    --------
    >>> sw.tv_denoise([0, 0, 4, 4], lam=1, device="cpu").signal
    array([0.5, 0.5, 3.5, 3.5])
    """
    noisy, limits = floats("values", values, 1, 2), Limits(tolerance, max_iterations)
    found = _native.tv_denoise(call(device, progress), noisy.shape, noisy, real("lam", lam), limits)
    return checked("tv_denoise", recovery(found, noisy.shape, is_batch=False))


def tv_recover(
    A: OperatorLike,
    y: ArrayLike,
    shape: Shape,
    *,
    noise: float | None = None,
    lam: float | None = None,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Recovery:
    """Find the signal or picture of this `shape` that has the least TV(x) with Ax = y.

    `A` and `y` are as for `htp`, but real. It is fastest with an `operators.Subsampled`.

    Parameters
    ----------
    noise
        Allow ‖y − Ax‖ up to this. For m measurements with noise of deviation σ, that is σ√m.
    lam
        Minimise ½‖y − Ax‖² + λ·TV(x) instead.
    tolerance
        Stop once an iteration changes x, and misses y, by at most this fraction. The default is
        2e-5, or 1e-4 with `noise` or `lam`.
    max_iterations
        Give up after this many, with a `ConvergenceWarning`. The default is 5,000.
    """
    if noise is not None and lam is not None:
        raise TypeError("tv_recover takes a `noise` or a `lam`, but not both")
    limits, sides = Limits(tolerance, max_iterations), lengths("shape", shape)
    method = Method("tv_recover", limits, noise=noise, lam=lam, shape=sides)
    return checked("tv_recover", recover(method, A, y, device, progress))
