"""sparsewarp's side: the `contender` program, which does a job whenever it is sent a line."""

import math
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from contest import Array, Contender


class Ours(Contender):
    """Arrays among the `options` reach the program as files of raw little-endian values."""

    is_ours = True

    def __init__(
        self,
        program: Path,
        job: str,
        options: Mapping[str, object],
        name: str = "sparsewarp",
        settings: Sequence[float] = (math.nan,),
    ) -> None:
        self.program, self.job, self.options = program, job, options
        self.name, self.settings = name, settings

    def open(self) -> float:
        self.scratch = tempfile.TemporaryDirectory()
        arguments = [str(self.program), self.job]
        for key, value in self.options.items():
            if isinstance(value, np.ndarray):
                path = Path(self.scratch.name, key)
                value.astype(value.dtype.newbyteorder("<"), copy=False).tofile(path)
                arguments.append(f"--{key}={path}")
            else:
                arguments.append(f"--{key}={value}")
        self.process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
        )
        seconds = self.reply()
        # On Linux this restarts the peak, which leaves out the arrays that the input came in.
        with suppress(OSError):
            Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return seconds

    def send(self, line: str) -> None:
        """Sends a request."""
        print(line, file=self.process.stdin, flush=True)

    def reply(self) -> float:
        """The seconds that the next request took."""
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise RuntimeError(f"{self.job} ended with status {self.process.wait()}")
        return float(line)

    def call(self, setting: float, count: int) -> list[float]:
        self.send("\n".join([f"run {setting}"] * count))
        return [self.reply() for _ in range(count)]

    def answer(self) -> Array | None:
        path = Path(self.scratch.name, "answer")
        self.send(f"save {path}")
        self.reply()
        return np.fromfile(path, "<f8")

    def answer_at(self, setting: float) -> Array:
        """The answer of one call, outside any contest."""
        self.open()
        try:
            self.call(setting, 1)
            return np.asarray(self.answer())
        finally:
            self.close()

    def peak_bytes(self) -> int | None:
        with suppress(OSError):
            status = Path(f"/proc/{self.process.pid}/status").read_text()
            return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
        return None

    def close(self) -> None:
        self.process.communicate()
        self.scratch.cleanup()


class MinPlusPeak(Ours):
    """As many min-plus updates as Floyd-Warshall needs, on values that never leave registers."""

    is_ours = False

    def answer(self) -> None:
        return None

    def peak_bytes(self) -> None:
        return None
