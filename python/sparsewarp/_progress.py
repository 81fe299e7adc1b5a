"""Progress reports, and the first argument of each job in the extension."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias


@dataclass(frozen=True)
class Progress:
    """How far a job has come."""

    step: int
    """The iterations, levels, rounds, sources or bytes that are done."""
    total: int | None
    """The steps in all, if that is known."""
    residual: float | None
    """An iterative job's latest residual."""


class Bar(Protocol):
    """What is used of a tqdm bar."""

    n: Any
    total: Any

    def update(self, n: int, /) -> object: ...


Listener: TypeAlias = Callable[[Progress], object] | Bar | None
Report: TypeAlias = Callable[[int, int | None, float | None], object]
Call: TypeAlias = tuple[str, Report | None]


def call(device: str, progress: Listener = None) -> Call:
    if not isinstance(device, str):
        raise TypeError(f"`device` is {device!r}, but must be a name such as 'cpu' or 'cuda:0'")
    if progress is None:
        return device, None
    if callable(progress):
        return device, lambda *report: progress(Progress(*report))
    if not hasattr(progress, "update") or not hasattr(progress, "n"):
        raise TypeError(f"`progress` is {progress!r}, but must be a function or a tqdm bar")

    def advance(step: int, total: int | None, _residual: float | None) -> None:
        if total is not None:
            progress.total = total
        progress.update(step - progress.n)

    return device, advance
