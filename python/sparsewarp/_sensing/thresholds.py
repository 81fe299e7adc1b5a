"""Thresholds, for real or complex arrays of any shape. They keep float32, and NaN stays NaN."""

from collections.abc import Callable
from typing import TypeVar

from numpy.typing import ArrayLike

from .. import _native
from .._arguments import real, whole
from .._progress import Call, call
from .arguments import Numbers, in_own_kind, numbers

Level = TypeVar("Level")


def _apply(
    job: Callable[[Call, Numbers, Level], Numbers], x: ArrayLike, level: Level, device: str
) -> Numbers:
    values = numbers("x", x)
    return job(call(device), in_own_kind(values), level).reshape(values.shape)


def soft_threshold(x: ArrayLike, threshold: float, *, device: str = "auto") -> Numbers:
    """Move each value towards 0 by `threshold`, stopping there. A complex one keeps its phase.

    Examples
    --------
    >>> sw.soft_threshold([3, 0.5, -2], 1)
    array([ 2.,  0., -1.])
    """
    return _apply(_native.soft_threshold, x, real("threshold", threshold), device)


def hard_threshold(x: ArrayLike, threshold: float, *, device: str = "auto") -> Numbers:
    """Keep the values whose magnitude exceeds `threshold`, and make the rest 0."""
    return _apply(_native.hard_threshold, x, real("threshold", threshold), device)


def keep_largest(x: ArrayLike, count: int, *, device: str = "auto") -> Numbers:
    """Keep the `count` values of greatest magnitude, and make the rest 0. Ties go to the first."""
    return _apply(_native.keep_largest, x, whole("count", count), device)
