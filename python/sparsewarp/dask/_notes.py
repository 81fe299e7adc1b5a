"""Carries a job's warnings from a worker, where they would go unseen, to the caller."""

import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .._errors import InputWarning

Value = TypeVar("Value")

# Catching warnings is not safe among threads. Little is lost, since one job can fill the device.
_CATCHING = threading.Lock()


def with_notes(job: Callable[..., Value], *given: Any, **options: Any) -> tuple[Value, list[str]]:
    """The job's result and its `InputWarning`s. The result itself tells whether it converged."""
    with _CATCHING, warnings.catch_warnings(record=True, action="always") as caught:
        found = job(*given, **options)
    return found, [str(note.message) for note in caught if note.category is InputWarning]


def warn_once_each(notes: Iterable[list[str]]) -> None:
    for note in dict.fromkeys(note for some in notes for note in some):
        warnings.warn(note, InputWarning, stacklevel=3)
