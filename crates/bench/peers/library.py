"""A peer that is called from Python."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from contest import Array, Contender


class Library(Contender):
    """`run(built, setting)` is timed. `build` makes its input and `convert` reads its result."""

    def __init__(
        self,
        name: str,
        build: Callable[[], Any],
        run: Callable[[Any, float], Any],
        convert: Callable[[Any], Array] = np.asarray,
        settings: Sequence[float] = (math.nan,),
    ) -> None:
        self.name, self.settings = name, settings
        self.build, self.run, self.convert = build, run, convert
        self.built: Any = None
        self.result: Any = None

    def open(self) -> float:
        started = time.perf_counter()
        self.built = self.build()
        return time.perf_counter() - started

    def call(self, setting: float, count: int) -> list[float]:
        seconds = []
        for _ in range(count):
            self.result = None
            started = time.perf_counter()
            self.result = self.run(self.built, setting)
            seconds.append(time.perf_counter() - started)
        return seconds

    def answer(self) -> Array:
        return self.convert(self.result)

    def close(self) -> None:
        self.built = self.result = None
