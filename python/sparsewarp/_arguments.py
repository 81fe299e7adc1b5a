"""Turns what users pass into the exact types that the extension takes, or says what is wrong."""

import numbers
import operator
from typing import Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


def whole(name: str, value: SupportsIndex, *, least: int = 0, bits: int = 64) -> int:
    """A whole number that fits an unsigned integer of so many bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"`{name}` is {value!r}, but must be a whole number") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"`{name}` is {number}, but must be from {least} to 2**{bits} - 1")
    return number


def whole_or_none(name: str, value: SupportsIndex | None, *, bits: int = 64) -> int | None:
    return None if value is None else whole(name, value, bits=bits)


def real(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"`{name}` is {value!r}, but must be a number")
    return float(value)


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"`{name}` is {value!r}, but must be True or False")


def is_single(dtype: DTypeLike) -> bool:
    """Whether a precision is float32, as opposed to float64."""
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"`dtype` is {np.dtype(dtype)}, but must be float32 or float64")
    return bool(np.dtype(dtype) == np.float32)


def as_array(name: str, values: ArrayLike, dimensions: int) -> NDArray[Any]:
    # Converting would uncover what a mask hides. Asking `np.ma` would import it.
    if isinstance(values, np.ndarray) and np.any(getattr(values, "mask", False)):
        raise ValueError(f"`{name}` has masked values")
    array = np.asarray(values)
    if array.ndim != dimensions:
        raise ValueError(f"`{name}` has the shape {array.shape}, but must be {dimensions}-D")
    return array


def contiguous(array: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The array as Rust can read it. It is copied only if it must be."""
    return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])


def reals(
    name: str, values: ArrayLike, dtype: type[Scalar], dimensions: int = 1
) -> NDArray[Scalar]:
    array = as_array(name, values, dimensions)
    if array.dtype.kind not in "biufO":
        raise TypeError(f"`{name}` has the type {array.dtype}, but must hold real numbers")
    try:
        return contiguous(array, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"`{name}` must hold real numbers: {error}") from None


def wholes(
    name: str, values: ArrayLike, dtype: type[Scalar], *, below: int, least: int = 0
) -> NDArray[Scalar]:
    """A copy of a vector of whole numbers, which nobody else can change."""
    array = as_array(name, values, 1)
    if array.size:
        if array.dtype.kind not in "biu":
            raise TypeError(f"`{name}` has the type {array.dtype}, but must hold whole numbers")
        for extreme in int(array.min()), int(array.max()):
            if not least <= extreme < below:
                raise ValueError(f"`{name}` has {extreme}, but must be from {least} to {below - 1}")
    return array.astype(dtype)
