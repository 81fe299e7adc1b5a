"""Precisions, shapes and limits, as the sensing jobs take them."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arguments import as_array, contiguous, real, whole, whole_or_none, wholes

Numbers: TypeAlias = NDArray[np.inexact[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.int64]
Shape: TypeAlias = SupportsIndex | Iterable[SupportsIndex]


@dataclass(frozen=True)
class Kind:
    """One of the four types that jobs compute in."""

    is_single: bool
    is_complex: bool = False

    @classmethod
    def of(cls, dtype: np.dtype[Any]) -> "Kind":
        """Half and single precision compute in single, and all else in double."""
        return cls(dtype.type in (np.float16, np.float32, np.complex64), dtype.kind == "c")

    @property
    def type(self) -> Any:
        if self.is_complex:
            return np.complex64 if self.is_single else np.complex128
        return np.float32 if self.is_single else np.float64


def numbers(
    name: str, values: ArrayLike, *dimensions: int, real_only: bool = False
) -> NDArray[Any]:
    """An array of numbers as it is laid out, with one of these counts of axes if any are given."""
    if is_sparse(values):
        raise TypeError(f"`{name}` is a sparse matrix, but must be dense: use its toarray()")
    if hasattr(values, "matvec"):
        raise TypeError(f"`{name}` is an operator, but must be an array")
    given = values if isinstance(values, np.ndarray) else np.asarray(values)
    array = as_array(name, given, given.ndim)
    if array.dtype.kind == "O":
        try:
            array = array.astype(complex if any(map(np.iscomplexobj, array.flat)) else float)
        except (TypeError, ValueError, OverflowError) as error:
            raise TypeError(f"`{name}` must hold numbers: {error}") from None
    if array.dtype.kind not in ("biuf" if real_only else "biufc"):
        wanted = "real numbers" if real_only else "numbers"
        raise TypeError(f"`{name}` has the type {array.dtype}, but must hold {wanted}")
    if dimensions and array.ndim not in dimensions:
        wanted = " or ".join(f"{count}-D" for count in dimensions)
        raise ValueError(f"`{name}` has the shape {array.shape}, but must be {wanted}")
    return array


def in_own_kind(array: NDArray[Any]) -> NDArray[Any]:
    """The array as Rust can read it, row by row."""
    return contiguous(array, Kind.of(array.dtype).type)


def floats(name: str, values: ArrayLike, *dimensions: int) -> Floats:
    return in_own_kind(numbers(name, values, *dimensions, real_only=True))


def is_sparse(matrix: object) -> bool:
    # Whoever has such a matrix has imported SciPy.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(matrix))


def stored(name: str, matrix: Any) -> Any:
    """A dense or a sparse matrix."""
    if not is_sparse(matrix):
        return numbers(name, matrix, 2)
    if matrix.ndim != 2:
        raise ValueError(f"`{name}` has the shape {matrix.shape}, but must be 2-D")
    return matrix


def lengths(name: str, shape: Shape, *, least: int = 1) -> tuple[int, ...]:
    """A shape, which may be given as one length."""
    each = shape if np.iterable(shape) else [shape]
    return tuple(whole(name, length, least=least, bits=31) for length in each)


def two_lengths(name: str, shape: Shape) -> tuple[int, int]:
    found = lengths(name, shape)
    if len(found) != 2:
        raise ValueError(f"`{name}` is {found}, but must be the rows and the columns")
    return found


def positions_below(name: str, values: ArrayLike, end: int) -> NDArray[np.uintp]:
    if np.asarray(values).dtype.kind == "b":
        raise TypeError(f"`{name}` is a mask, but must hold positions: use np.flatnonzero")
    return wholes(name, values, np.uintp, below=end)


def real_or_none(name: str, value: object) -> float | None:
    return None if value is None else real(name, value)


@dataclass
class Limits:
    """When an iterative job stops. None leaves its default."""

    tolerance: float | None = None
    max_iterations: int | None = None

    def __post_init__(self) -> None:
        self.tolerance = real_or_none("tolerance", self.tolerance)
        self.max_iterations = whole_or_none("max_iterations", self.max_iterations)
