"""A pytest plug-in that counts what became of each call to the NetworkX back end.

NetworkX's tests fall back to NetworkX in silence, so passing them says little without this.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from sparsewarp._networkx.dispatch import Algorithm

Counts = dict[str, Counter[str]]


@contextmanager
def counting() -> Iterator[Counts]:
    """By function: the calls that were "answered", "declined" or "left" to NetworkX."""
    counts: Counts = defaultdict(Counter)
    call, leave, decline = (
        Algorithm.__call__,
        Algorithm.leave_to_networkx,
        Algorithm.reason_to_decline,
    )

    def move(algorithm: Algorithm, outcome: str) -> None:
        counts[algorithm.function.__name__].update({"answered": -1, outcome: 1})

    def counted_call(self: Algorithm, *args: Any, **kwargs: Any) -> Any:
        counts[self.function.__name__]["answered"] += 1
        try:
            return call(self, *args, **kwargs)
        except NotImplementedError:
            move(self, "declined")
            raise

    def counted_leave(self: Algorithm, arguments: Any) -> Any:
        move(self, "left")
        return leave(self, arguments)

    def counted_decline(self: Algorithm, args: Any, kwargs: Any) -> str | None:
        reason = decline(self, args, kwargs)
        counts[self.function.__name__]["declined"] += reason is not None
        return reason

    counted: dict[str, Any] = {
        "__call__": counted_call,
        "leave_to_networkx": counted_leave,
        "reason_to_decline": counted_decline,
    }
    with mock.patch.multiple(Algorithm, **counted):
        yield counts


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--calls", type=Path, required=True, help="where to write the counts, as JSON")


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    with counting() as counts:
        outcome = yield
    session.config.getoption("--calls").write_text(json.dumps(counts))
    return outcome
