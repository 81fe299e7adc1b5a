"""Our own exceptions and warnings. Other bad input raises the built-in ones."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Self

# A longer cycle is cut short in a message.
_MOST_LISTED = 20


class DeviceError(RuntimeError):
    """A GPU could not be opened, or failed in its work."""


class ConvergenceWarning(UserWarning):
    """A job stopped short of its tolerance. Its result says why."""


class InputWarning(UserWarning):
    """Something had to be assumed in reading a file."""


class VertexError(ValueError):
    """An error that names vertices. The extension knows only their positions."""

    def _with_ids(self, id_at: Callable[[Any], Hashable]) -> Self:
        raise NotImplementedError


class CycleError(VertexError):
    """There is no topological order.

    Each of `vertices` has an edge to the next, and the last to the first.
    """

    def __init__(self, vertices: Sequence[Hashable]) -> None:
        super().__init__(vertices)
        self.vertices = list(vertices)

    def __str__(self) -> str:
        stops = [repr(vertex) for vertex in self.vertices[:_MOST_LISTED]]
        if len(self.vertices) > _MOST_LISTED:
            stops.append(f"({len(self.vertices) - _MOST_LISTED} more)")
        return f"there is no order, because of the cycle {' -> '.join(stops + stops[:1])}"

    def _with_ids(self, id_at: Callable[[Any], Hashable]) -> Self:
        return type(self)([id_at(vertex) for vertex in self.vertices])


class NegativeCycleError(VertexError):
    """Shortest paths do not exist, because `vertex` lies on a cycle of negative length.

    If `within_rounding`, the rounding of its weights may be all that makes it negative.
    """

    def __init__(self, vertex: Hashable, within_rounding: bool) -> None:
        super().__init__(vertex, within_rounding)
        self.vertex, self.within_rounding = vertex, within_rounding

    def __str__(self) -> str:
        length = "of negative length"
        if self.within_rounding:
            length = (
                "so close to length 0 that only the rounding of its weights may make it negative"
            )
        return f"vertex {self.vertex!r} lies on a cycle {length}"

    def _with_ids(self, id_at: Callable[[Any], Hashable]) -> Self:
        return type(self)(id_at(self.vertex), self.within_rounding)


class NegativeWeightError(VertexError):
    """The job cannot use the `weight` of the edge from `source` to `target`."""

    def __init__(self, source: Hashable, target: Hashable, weight: float) -> None:
        super().__init__(source, target, weight)
        self.source, self.target, self.weight = source, target, weight

    def __str__(self) -> str:
        return (
            f"the edge from {self.source!r} to {self.target!r} has the negative weight "
            f"{self.weight}, which this job cannot use"
        )

    def _with_ids(self, id_at: Callable[[Any], Hashable]) -> Self:
        return type(self)(id_at(self.source), id_at(self.target), self.weight)
