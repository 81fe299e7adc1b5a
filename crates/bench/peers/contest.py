"""What a job and its contenders are, and how they are timed in turn."""

import math
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A call shorter than this is repeated several times in a turn.
SHORT_SECONDS = 0.3
SHORT_CALLS = 3
# A contender sits out any turn that would take its timed calls past this.
BUDGET_SECONDS = 8.0
# A peer that takes longer than this to build its input has only one first call.
REBUILD_SECONDS = 1.5
# Thread pools spin for a while after a call, which would slow whoever comes next.
PAUSE_SECONDS = 0.15


class Contender(ABC):
    """One way to do a job."""

    name: str
    is_ours = False
    # Tolerances or iteration counts, from the cheapest to the most accurate.
    settings: Sequence[float] = (math.nan,)

    @abstractmethod
    def open(self) -> float | None:
        """Puts the input into the contender's own structures, and gives the seconds taken."""

    @abstractmethod
    def call(self, setting: float, count: int) -> list[float]:
        """Does the job `count` times, and gives the seconds of each."""

    @abstractmethod
    def answer(self) -> Array | None:
        """The latest result, in the job's form."""

    @abstractmethod
    def close(self) -> None:
        """Frees what `open` took."""

    def summary(self, answer: Array) -> Array:
        """Cuts a whole answer down to as much as this contender tells."""
        return answer

    def peak_bytes(self) -> int | None:
        """The most memory held since `open`, input included."""
        return None


@dataclass
class Job:
    """Contenders, ours first, and how their answers are judged."""

    contenders: list[Contender]
    # The greatest error that passes.
    allowed: float = 0.0
    # An answer's error. Without a judge, it is the relative difference from our answer.
    judge: Callable[[Array], float] | None = None
    # A peer's heuristic may fall short without being wrong.
    judges_peers: bool = True


@dataclass
class Result:
    """How one contender did."""

    contender: Contender
    setting: float = math.nan
    build_seconds: float | None = None
    first_calls: list[float] = field(default_factory=list)
    repeated_calls: list[float] = field(default_factory=list)
    error: float | None = None
    passed: bool = True
    peak_bytes: int | None = None

    @property
    def first(self) -> float:
        """The time of a call on an input that has just been built."""
        return statistics.median(self.first_calls)

    @property
    def repeated(self) -> float:
        """The time of a later call, unless only a first call fitted the budget."""
        return statistics.median(self.repeated_calls or self.first_calls)


def difference(found: Array, expected: Array) -> float:
    """The summed difference, relative to the size of `expected`. Infinities must match."""
    found, expected = (np.ravel(values).astype(np.float64) for values in (found, expected))
    finite = np.isfinite(expected)
    if found.shape != expected.shape or not np.array_equal(found[~finite], expected[~finite]):
        return math.inf
    size = np.abs(expected[finite]).sum()
    return float(np.abs(found[finite] - expected[finite]).sum() / (size or 1))


def cheapest_setting(contender: Contender, job: Job) -> float:
    """The first setting whose answer passes the job's judge, or else the last."""
    if job.judge is None or len(contender.settings) == 1:
        return contender.settings[-1]
    contender.open()
    try:
        for setting in contender.settings:
            contender.call(setting, 1)
            answer = contender.answer()
            if answer is not None and job.judge(answer) <= job.allowed:
                return setting
        return contender.settings[-1]
    finally:
        contender.close()


def take_turn(result: Result) -> None:
    """Adds to a contender's timings, if its budget allows."""
    contender = result.contender
    spent = sum(result.first_calls) + sum(result.repeated_calls)
    if spent + 2 * result.repeated > BUDGET_SECONDS:
        return
    time.sleep(PAUSE_SECONDS)
    is_rebuilt = contender.is_ours or (result.build_seconds or 0) < REBUILD_SECONDS
    if is_rebuilt:
        contender.close()
        contender.open()
    repeats = SHORT_CALLS if result.repeated < SHORT_SECONDS else 1
    first, *repeated = contender.call(result.setting, 1 + repeats)
    result.first_calls += [first] if is_rebuilt else []
    result.repeated_calls += repeated


def hold(job: Job, turns: int) -> list[Result]:
    """Times the contenders in turn, so that drift in the machine's speed falls on all alike."""
    results = [Result(each, cheapest_setting(each, job)) for each in job.contenders]
    with ExitStack() as opened:
        for result in results:
            time.sleep(PAUSE_SECONDS)
            result.build_seconds = result.contender.open()
            opened.callback(result.contender.close)
            result.first_calls += result.contender.call(result.setting, 1)
        for _ in range(turns):
            for result in results:
                take_turn(result)
        for result in results:
            result.peak_bytes = result.contender.peak_bytes()
        ours = results[0].contender.answer()
        for result in results:
            answer = result.contender.answer()
            if answer is not None and job.judge is not None:
                result.error = job.judge(answer)
            elif answer is not None and ours is not None and result is not results[0]:
                result.error = difference(answer, result.contender.summary(ours))
            if result.error is not None and (job.judges_peers or result.contender.is_ours):
                result.passed = result.error <= job.allowed
    return results
