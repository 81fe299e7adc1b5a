"""Vertex ids, which may be any hashable values, and their positions, which the extension uses.

An array of ids is int64 if they all fit that, and otherwise holds objects.
"""

import itertools
import numbers
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import as_array, contiguous

IdArray: TypeAlias = NDArray[Any]
Positions: TypeAlias = NDArray[np.uint32]
OneOrMore: TypeAlias = Hashable | Iterable[Hashable]

_INT64 = range(-(1 << 63), 1 << 63)
# Integers are numbered through a table if it has at most so many cells for each.
_MOST_CELLS = 4
# Objects are numbered so many rows at a time, since signals wait for a loop in C to end.
_ROWS_AT_ONCE = 1 << 16


def as_ids(name: str, values: Iterable[Hashable]) -> IdArray:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"`{name}` is {values!r}, but must be a list or an array of ids")
    if isinstance(values, range) and values.start in _INT64 and values.stop in _INT64:
        return np.arange(values.start, values.stop, values.step, dtype=np.int64)
    if hasattr(values, "__array__"):
        array = as_array(name, cast(Any, values), 1)
        if _holds_integers(array):
            return array.astype(np.int64, copy=False)
        if array.dtype == object and len(array) and not _is_integer(type(array[0])):
            return array
        # `tolist` would turn times into counts of nanoseconds.
        items: list[Any] = list(values) if array.dtype.kind in "mM" else array.tolist()
    else:
        items = list(values)
    if all(map(_is_integer, set(map(type, items)))):
        with suppress(OverflowError):
            return np.fromiter(map(int, items), np.int64, len(items))
    return np.fromiter(items, object, len(items))


def _is_integer(kind: type) -> bool:
    return kind is int or (issubclass(kind, np.integer) and np.dtype(kind).kind != "m")


def _holds_integers(array: NDArray[Any]) -> bool:
    match array.dtype.kind:
        case "i":
            return True
        case "u":
            return int(array.max(initial=0)) in _INT64
        case "f":  # As `np.loadtxt` gives them.
            return float(np.abs(array).max(initial=0)) <= 2**53 and not np.any(array % 1)
    return False


def _is_missing(value: object) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA is neither true nor false.
        return True


def _check_present(columns: dict[str, IdArray], distinct: Iterable[Hashable]) -> None:
    if any(type(value) is not str and _is_missing(value) for value in distinct):
        for name, column in columns.items():
            for row, value in enumerate(column):
                if _is_missing(value):
                    raise ValueError(f"`{name}` has no id at position {row}, but {value!r}")


def numbered(**columns: IdArray) -> tuple[IdArray, list[Positions]]:
    """The distinct ids in columns of equal length, and each column as positions among them.

    Integers ascend. Other ids come as they first appear, row by row.
    """
    if all(column.dtype == np.int64 for column in columns.values()):
        return _numbered_integers(list(columns.values()))
    position_of: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    positions = np.empty((len(columns), max(map(len, columns.values()))), np.uint32)
    for first in range(0, positions.shape[1], _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        rows = zip(
            *(column[part].astype(object, copy=False) for column in columns.values()), strict=True
        )
        found = np.fromiter(
            map(position_of.__getitem__, itertools.chain.from_iterable(rows)), np.uint32
        )
        positions[:, part] = found.reshape(-1, len(columns)).T
    _check_present(columns, position_of)
    return as_ids("ids", position_of), list(positions)


def _numbered_integers(columns: list[IdArray]) -> tuple[IdArray, list[Positions]]:
    if rows := len(columns[0]):
        least = min(int(column.min()) for column in columns)
        cells = max(int(column.max()) for column in columns) - least + 1
        if cells <= _MOST_CELLS * rows * len(columns):
            offsets = [column - least if least else column for column in columns]
            is_used = np.zeros(cells, bool)
            for column in offsets:
                is_used[column] = True
            position_at = np.cumsum(is_used, dtype=np.uint32) - np.uint32(1)
            return np.flatnonzero(is_used) + least, [position_at[column] for column in offsets]
    return _native.number_integers([contiguous(column, np.int64) for column in columns])


class Ids:
    """Distinct ids, in a read-only array. What finds their positions is made on first use."""

    def __init__(self, array: IdArray) -> None:
        array.setflags(write=False)
        self.array = array

    @classmethod
    def given(cls, values: Iterable[Hashable]) -> "Ids":
        """Check and copy a user's ids."""
        ids = cls(as_ids("ids", values).copy())
        if ids.array.dtype == object:
            _check_present({"ids": ids.array}, ids.array)
            has_repeats = len(ids._position_of) < len(ids.array)
        else:
            ascending, _ = ids._sorted
            has_repeats = bool(np.any(ascending[1:] == ascending[:-1]))
        if has_repeats:
            [(repeated, count)] = Counter(ids.array.tolist()).most_common(1)
            raise ValueError(f"`ids` has {repeated!r} {count} times")
        return ids

    @cached_property
    def _position_of(self) -> dict[Hashable, int]:
        return dict(zip(self.array.tolist(), itertools.count()))

    @cached_property
    def _sorted(self) -> tuple[IdArray, NDArray[np.intp] | None]:
        """Integer ids in ascending order, with their positions if that is not their own order."""
        if np.all(self.array[1:] > self.array[:-1]):
            return self.array, None
        order = np.argsort(self.array)
        return self.array[order], order

    def position(self, vertex: Hashable) -> int:
        return int(self.positions("vertex", [vertex])[0])

    def positions(self, name: str, vertices: Iterable[Hashable]) -> Positions:
        wanted = as_ids(name, vertices)
        if self.array.dtype != object:
            return self._search(wanted)
        try:
            return np.fromiter(map(self._position_of.__getitem__, wanted.tolist()), np.uint32)
        except KeyError as error:
            raise self._unknown(error.args[0]) from None

    def one_or_more(self, name: str, vertices: OneOrMore) -> Positions:
        """A string, a tuple, a frozen set or any of the graph's ids stands for one vertex."""
        if self._is_id(vertices):
            return self.positions(name, [cast(Hashable, vertices)])
        if isinstance(vertices, str | bytes | tuple | frozenset) or not np.iterable(vertices):
            vertices = [vertices.item() if isinstance(vertices, np.ndarray) else vertices]
        return self.positions(name, vertices)

    def _is_id(self, value: object) -> bool:
        is_possible = self.array.dtype == object and isinstance(value, Hashable)
        return is_possible and value in self._position_of

    def _search(self, wanted: IdArray) -> Positions:
        if wanted.dtype == object:
            wanted = np.fromiter(map(self._as_integer, wanted), np.int64)
        ascending, order = self._sorted
        if len(wanted) and not len(ascending):
            raise self._unknown(wanted.item(0))
        if len(ascending) and ascending.item(-1) - ascending.item(0) == len(ascending) - 1:
            found = wanted - ascending[0]
        else:
            found = np.searchsorted(ascending, wanted)
        if np.any(is_unknown := ascending.take(found, mode="clip") != wanted):
            raise self._unknown(wanted.item(int(is_unknown.argmax())))
        return np.asarray(found if order is None else order[found], np.uint32)

    def _as_integer(self, vertex: Any) -> int:
        # A row of a table may have turned it into a float. Booleans are a mask given by mistake.
        is_number = isinstance(vertex, numbers.Real) and not isinstance(vertex, bool)
        if is_number and abs(vertex) < 1 << 63 and vertex % 1 == 0:
            return int(vertex)
        hash(vertex)
        raise self._unknown(vertex)

    def _unknown(self, vertex: Hashable) -> KeyError:
        example = f"; its first is {self.array.item(0)!r}" if len(self.array) else ""
        return KeyError(f"the graph has no vertex {vertex!r}{example}")
