"""Runs any solver of the extension on a signal or a batch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import check_flags, whole_or_none
from .._progress import Listener, call
from .._results import Iterated, Stop, result
from .arguments import Limits, Numbers, numbers, real_or_none
from .operator import OperatorLike, as_operator

if TYPE_CHECKING:
    from .._native import _Recovered

PerSignal: TypeAlias = float | NDArray[np.float64] | None

_WORST_FIRST: list[Stop] = ["iteration_limit", "stalled", "settled", "converged"]


@result
class Recovery(Iterated):
    """A recovered signal, or a batch of them.

    `residual` is ‖y − Ax‖ / ‖y‖. For a batch, it and `iterations` and `stop` are the worst of any
    signal, and `gap`, `lam` and `noise` are arrays.
    """

    signal: Numbers
    """The solution x. The signals of a batch lie along its last axis."""
    stops: NDArray[np.str_]
    """Each signal's `stop`."""
    residuals: NDArray[np.float64]
    """Each signal's `residual`."""
    gap: PerSignal
    """The relative duality gap, if there is one: how far above its least the objective can be."""
    lam: PerSignal
    """For LASSO, the λ that was used."""
    noise: PerSignal
    """For AMP and VAMP, the estimated standard deviation of each measurement's noise."""


@dataclass
class Method:
    """A solver's name, and the options of all of them."""

    name: str
    limits: Limits
    sparsity: int | None = None
    step: float | None = None
    noise: float | None = None
    damping: float | None = None
    lam: float | None = None
    ratio: float | None = None
    nonnegative: bool = False
    working_sets: bool = True
    shape: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        check_flags(nonnegative=self.nonnegative, working_sets=self.working_sets)
        self.sparsity = whole_or_none("sparsity", self.sparsity)
        for name in "step", "noise", "damping", "lam", "ratio":
            setattr(self, name, real_or_none(name, getattr(self, name)))


def worst(stops: Iterable[Stop]) -> Stop:
    return min(set(stops), key=_WORST_FIRST.index, default="converged")


def recovery(found: "_Recovered", shape: tuple[int, ...], *, is_batch: bool) -> Recovery:
    """The result for signals of this shape."""
    values, reports = found
    signals = values.reshape(len(reports), *shape)
    endings = [report[0] for report in reports]
    stops = [stop for _, _, stop in endings]
    residuals = np.array([residual for _, residual, _ in endings])

    def per_signal(each: list[float | None]) -> PerSignal:
        if all(value is None for value in each):
            return None
        return np.array(each, dtype=float) if is_batch else each[0]

    return Recovery(
        signal=np.moveaxis(signals, 0, -1) if is_batch else signals[0],
        iterations=max((iterations for iterations, _, _ in endings), default=0),
        residual=float(residuals.max(initial=0)),
        stop=worst(stops),
        stops=np.array(stops, dtype=str),
        residuals=residuals,
        gap=per_signal([gap for _, gap, _, _ in reports]),
        lam=per_signal([lam for _, _, lam, _ in reports]),
        noise=per_signal([noise for _, _, _, noise in reports]),
    )


def operands(
    A: OperatorLike, y: ArrayLike, *dimensions: int, real_only: str | None = None
) -> tuple[_native.Operator, Numbers]:
    """The operator, and a row for each signal. `real_only` names what cannot take complex ones."""
    native, ys = as_operator(A)._operands("y", numbers("y", y, *dimensions), axis=0)
    if real_only and ys.dtype.kind == "c":
        raise TypeError(f"{real_only} needs a real matrix and a real `y`")
    return native, ys


def recover(
    method: Method, A: OperatorLike, y: ArrayLike, device: str, progress: Listener
) -> Recovery:
    real_only = method.name if method.name in ("tv_recover", "vamp") else None
    native, ys = operands(A, y, 1, 2, real_only=real_only)
    found = _native.recover(call(device, progress), native, ys, method)
    return recovery(found, method.shape or native.shape[1:], is_batch=ys.ndim == 2)
