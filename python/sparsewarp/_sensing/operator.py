"""What all operators share, and those that are made of matrices or of other operators."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import contiguous, reals
from .._progress import call
from .._results import PICKLE_VERSION, State, unpickled
from .arguments import Kind, Numbers, is_sparse, numbers, stored, two_lengths

if TYPE_CHECKING:
    import scipy.sparse.linalg


class Linear(Protocol):
    """What is used of a SciPy `LinearOperator`."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    def matvec(self, x: Any, /) -> Any: ...
    def rmatvec(self, y: Any, /) -> Any: ...


class Sparse(Protocol):
    """Any of SciPy's sparse arrays and matrices."""

    def tocsr(self) -> Any: ...


OperatorLike: TypeAlias = ArrayLike | Sparse | Linear


class Operator:
    """A linear map from signals to measurements. Make one of its subclasses.

    It keeps what it uploads to a GPU until it is deleted, and pickles without that. SciPy's solvers
    take it as it is; `to_scipy` gives a `LinearOperator`'s transposes and sums. ``A @ x`` and
    ``y @ A`` are products with vectors, and ``A @ B`` with an operator is their `Composed`.
    """

    shape: tuple[int, int]
    """The lengths of the measurements and of the signal."""
    _is_complex: bool
    # None follows the vectors.
    _is_single: bool | None
    _built: dict[bool, _native.Operator]

    # NumPy then leaves `array @ operator` to us.
    __array_ufunc__ = None

    def __init__(self) -> None:
        raise TypeError("use a Matrix, another of sparsewarp.operators, or a SciPy LinearOperator")

    def _start(self, *, is_complex: bool = False, is_single: bool | None = None) -> None:
        """Build it at once, so that a mistake is reported where it is made."""
        self._is_complex, self._is_single, self._built = is_complex, is_single, {}
        self.shape = self._native_in(bool(is_single)).shape

    def _build(self, is_single: bool) -> _native.Operator:
        raise NotImplementedError

    def _native_in(self, is_single: bool) -> _native.Operator:
        if is_single not in self._built:
            self._built.setdefault(is_single, self._build(is_single))
        return self._built[is_single]

    def _operands(
        self, name: str, vectors: NDArray[Any], axis: int
    ) -> tuple[_native.Operator, NDArray[Any]]:
        """This and a vector, or a batch's columns as rows, in one type. They must fit `axis`."""
        if len(vectors) != self.shape[axis]:
            has = f"the matrix has {self.shape[axis]} {('rows', 'columns')[axis]}"
            if vectors.ndim == 2 and vectors.size == self.shape[axis]:
                has += ": flatten it with ravel()"
            elif vectors.ndim == 2:
                has += ": a batch has a column for each signal"
            raise ValueError(f"`{name}` has the shape {vectors.shape}, but {has}")
        given = Kind.of(vectors.dtype)
        is_single = given.is_single if self._is_single is None else self._is_single
        kind = Kind(is_single, given.is_complex or self._is_complex)
        return self._native_in(is_single), contiguous(vectors.T, kind.type)

    def _multiply(self, given: ArrayLike, *, adjoint: bool, device: str = "auto") -> Numbers:
        name, axis = ("y", 0) if adjoint else ("x", 1)
        native, vectors = self._operands(name, numbers(name, given, 1, 2), axis)
        products = _native.multiply(call(device), native, vectors, adjoint)
        return products.reshape(*vectors.shape[:-1], self.shape[1 - axis]).T

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of its entries. A transform also computes in single precision, if given that."""
        dtype: np.dtype[Any] = np.dtype(Kind(bool(self._is_single), self._is_complex).type)
        return dtype

    def matvec(self, x: ArrayLike) -> Numbers:
        """Give Ax, for a vector or for each column of a matrix. `measure` takes a device."""
        return self._multiply(x, adjoint=False)

    def rmatvec(self, y: ArrayLike) -> Numbers:
        """Give Aᴴy in the same way. `back_project` takes a device."""
        return self._multiply(y, adjoint=True)

    matmat = matvec
    rmatmat = rmatvec

    def to_scipy(self, device: str = "auto") -> "scipy.sparse.linalg.LinearOperator":
        """Make a SciPy `LinearOperator` whose products run on this device."""
        from scipy.sparse.linalg import LinearOperator

        forward = partial(self._multiply, adjoint=False, device=device)
        adjoint = partial(self._multiply, adjoint=True, device=device)
        return LinearOperator(self.shape, forward, adjoint, forward, self.dtype, adjoint)

    @overload
    def __matmul__(self, other: Linear | Sparse) -> "Composed": ...
    @overload
    def __matmul__(self, other: ArrayLike) -> Numbers: ...
    def __matmul__(self, other: Any) -> "Composed | Numbers":
        is_operator = hasattr(other, "matvec") or is_sparse(other)
        return Composed(self, other) if is_operator else self.matvec(other)

    def __rmatmul__(self, other: OperatorLike) -> Any:
        """A vector gives a vector, and a matrix or an operator gives a `Composed`."""
        if hasattr(other, "matvec") or is_sparse(other):
            return Composed(other, self)
        given = numbers("y", cast(ArrayLike, other), 1, 2)
        return self.rmatvec(given.conj()).conj() if given.ndim == 1 else Composed(given, self)

    def __repr__(self) -> str:
        return f"<sparsewarp.operators.{type(self).__name__} of {self.shape[0]}×{self.shape[1]}>"

    def __getstate__(self) -> State:
        return PICKLE_VERSION, {**vars(self), "_built": {}}

    def __setstate__(self, state: State) -> None:
        vars(self).update(unpickled(state))


class Matrix(Operator):
    """A 2-D array or a SciPy sparse matrix, which is checked and uploaded once for many jobs.

    It refers to `values`, which must not change while it is in use. A float32 or float64 array in
    either order is not copied; on the CPU, Fortran order is the faster for sparse signals. A matrix
    that is both complex and sparse runs only on the CPU.

    Jobs compute in the matrix's precision, whatever that of their vectors.

    Examples
    --------
    >>> sw.operators.Matrix([[1, 2], [3, 4]]) @ [1, -1]
    array([-1., -1.])
    """

    def __init__(self, values: ArrayLike | Sparse) -> None:
        self._values = stored("values", values)
        kind = Kind.of(self._values.dtype)
        self._start(is_complex=kind.is_complex, is_single=kind.is_single)

    def _build(self, is_single: bool) -> _native.Operator:
        values, kind = self._values, Kind(is_single, self._is_complex)
        if not is_sparse(values):
            by_columns = abs(values.strides[0]) < abs(values.strides[1])
            lines = contiguous(values.T if by_columns else values, kind.type)
            return _native.Operator.dense(values.shape, lines, by_columns)
        if kind.is_complex:
            return _complex_sparse(values.tocsr().astype(kind.type))
        matrix = values if values.format == "csc" else values.tocsr()
        is_narrow = matrix.indptr.dtype == matrix.indices.dtype == np.int32
        index: Any = np.int32 if is_narrow else np.int64
        structure = (
            contiguous(matrix.indptr, index),
            contiguous(matrix.indices[: matrix.nnz], index),
        )
        entries = contiguous(matrix.data[: matrix.nnz], kind.type)
        return _native.Operator.sparse(matrix.shape, structure, entries, matrix.format == "csc")


def _complex_sparse(matrix: Any) -> _native.Operator:
    """The library has no such matrix, so SciPy multiplies."""
    shape, entries = two_lengths("A.shape", matrix.shape), matrix.tocoo()
    entries.sum_duplicates()
    for i in np.flatnonzero(~np.isfinite(entries.data))[:1]:
        place = f"row {entries.row[i]}, column {entries.col[i]}"
        raise ValueError(f"there is {entries.data[i]} at {place} of the matrix")
    norms = np.zeros(shape[1])
    np.hypot.at(norms, entries.col, np.abs(entries.data))
    return _native.Operator.functions(shape, matrix.dot, matrix.conj().T.dot, norms, True)


class Composed(Operator):
    """The operator x ↦ outer(inner(x)), for anything that a solver takes. It is ``outer @ inner``.

    Measuring after a `Basis` lets a solver find a signal that is sparse in that basis.
    """

    def __init__(self, outer: OperatorLike, inner: OperatorLike) -> None:
        self._parts = as_operator(outer, "outer"), as_operator(inner, "inner")
        takes, gives = self._parts[0].shape[1], self._parts[1].shape[0]
        if takes != gives:
            raise ValueError(
                f"the outer operator takes {takes} values, but the inner gives {gives}"
            )
        fixed = [part._is_single for part in self._parts if part._is_single is not None]
        is_complex = any(part._is_complex for part in self._parts)
        self._start(is_complex=is_complex, is_single=all(fixed) if fixed else None)

    def _build(self, is_single: bool) -> _native.Operator:
        return _native.Operator.composed(*(part._native_in(is_single) for part in self._parts))


class Foreign(Operator):
    """An operator of SciPy's, or anything like one."""

    def __init__(self, source: Any) -> None:
        if not hasattr(source, "rmatvec") or not hasattr(source, "shape"):
            raise TypeError("`A` has a matvec, but also needs an rmatvec and a shape")
        self._source, kind = source, Kind.of(np.dtype(getattr(source, "dtype", None)))
        self._start(is_complex=kind.is_complex, is_single=kind.is_single)

    def _build(self, is_single: bool) -> _native.Operator:
        source, kind = self._source, Kind(is_single, self._is_complex)
        shape, norms = two_lengths("A.shape", source.shape), getattr(source, "column_norms", None)
        if norms is not None:
            norms = reals("A.column_norms", norms, np.float64)
        forward = partial(_product, "A.matvec(x)", source.matvec, kind)
        adjoint = partial(_product, "A.rmatvec(y)", source.rmatvec, kind)
        return _native.Operator.functions(shape, forward, adjoint, norms, kind.is_complex)


def _product(name: str, function: Callable[[Numbers], Any], kind: Kind, vector: Numbers) -> Numbers:
    product = numbers(name, function(vector))
    if product.dtype.kind == "c" and not kind.is_complex:
        raise TypeError(f"`{name}` is complex, so `A.dtype` must be too")
    return contiguous(product, kind.type)


def as_operator(given: Any, name: str = "A") -> Operator:
    if isinstance(given, Operator):
        return given
    return Foreign(given) if hasattr(given, "matvec") else Matrix(stored(name, given))


def measure(A: OperatorLike, x: ArrayLike, *, device: str = "auto") -> Numbers:
    """Give the measurements Ax of a signal, or of each column of a 2-D `x`.

    Examples
    --------
    >>> sw.measure([[1, 2]], [3, 4])
    array([11.])
    """
    return as_operator(A)._multiply(x, adjoint=False, device=device)


def back_project(A: OperatorLike, y: ArrayLike, *, device: str = "auto") -> Numbers:
    """Give Aᴴy, for a vector or for each column of a 2-D `y`.

    For orthonormal rows, this is the shortest signal that has the measurements y.
    """
    return as_operator(A)._multiply(y, adjoint=True, device=device)
