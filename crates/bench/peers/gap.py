"""The programs of the GAP benchmark suite, which time themselves and print only a summary."""

import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from contest import Array, Contender
from graph_inputs import GraphInput
from graph_peers import ITERATIONS

PROGRAMS = ("converter", "bfs", "sssp", "cc", "pr_spmv", "tc", "bc")
DELTAS = (1, 2, 8, 32, 128, 256, 1024)
POLICIES = ("active", "passive")
TUNING_RUNS = 3
TOP_SCORES = 5


def relative_to_best(scores: Array) -> Array:
    """GAP loses the rank of isolated vertices, which scales the other scores down."""
    top = np.sort(scores)[-TOP_SCORES:]
    return np.asarray(top / top[-1])


def reached(values: Array) -> Array:
    """The vertices that a search reached."""
    return np.array(np.isfinite(values).sum())


@dataclass
class Program:
    """How to start one, and how to compare what it prints with a whole answer."""

    name: str
    pattern: str
    summary: Callable[[Array], Array]


BY_JOB = {
    "bfs": Program("bfs", r"Tree has (\d+) nodes", reached),
    "sssp": Program("sssp", r"Tree reaches (\d+) nodes", reached),
    "components": Program("cc", r"are (\d+) components", lambda it: np.array(len(np.unique(it)))),
    "pagerank": Program("pr_spmv", r"(?m)^\d+:(\S+)$", relative_to_best),
    "triangles": Program("tc", r"(\d+) triangles", np.asarray),
}


class Gap(Contender):
    """It gets the delta and the OpenMP wait policy with which it is fastest on this input.

    A first call gets a policy of its own: threads that spin can take milliseconds to start apart.
    """

    name = "GAP"

    def __init__(self, folder: Path, program: Program, graph: GraphInput) -> None:
        self.folder, self.program, self.graph = folder, program, graph
        self.first_policy = self.policy = "active"
        self.delta, self.output = 1, ""
        self.is_tuned = program.name == "tc"

    def binary_graph(self) -> Path:
        """The graph in GAP's own format, which loads at once."""
        weighted = self.program.name == "sssp"

        def convert(path: Path) -> None:
            flags = "-swf" if weighted else "-sf"
            command = [self.folder / "converter", flags, self.graph.text(weighted), "-b", path]
            subprocess.run([str(word) for word in command], check=True, capture_output=True)

        return self.graph.file("gap.wsg" if weighted else "gap.sg", convert)

    def open(self) -> None:
        if self.is_tuned:
            return
        self.is_tuned = True
        if self.program.name == "sssp":
            self.delta = min(DELTAS, key=self.best_with_delta)
            self.name = f"GAP, delta {self.delta}"
        tried = {it: np.array([self.trials(it, 2) for _ in range(TUNING_RUNS)]) for it in POLICIES}
        self.first_policy = min(POLICIES, key=lambda it: float(np.median(tried[it][:, 0])))
        self.policy = min(POLICIES, key=lambda it: float(tried[it][:, 1].min()))

    def best_with_delta(self, delta: int) -> float:
        """Seconds with this choice."""
        self.delta = delta
        return min(self.trials("active", 2))

    def arguments(self) -> list[object]:
        """What this program needs besides its graph."""
        own: dict[str, list[object]] = {
            "sssp": ["-d", self.delta],
            "pr_spmv": ["-i", ITERATIONS, "-t", 0],
        }
        return ["-r", self.graph.source, *own.get(self.program.name, [])]

    def call(self, setting: float, count: int) -> list[float]:
        if count == 1 or self.first_policy == self.policy:
            return self.trials(self.first_policy, count)
        return self.trials(self.first_policy, 1) + self.trials(self.policy, count)[1:]

    def trials(self, policy: str, count: int) -> list[float]:
        """The seconds of each call in one new process."""
        command = [self.folder / self.program.name, "-f", self.binary_graph(), "-a", "-n", count]
        command += self.arguments()
        self.output = subprocess.run(
            [str(word) for word in command],
            env=os.environ | {"OMP_WAIT_POLICY": policy},
            check=True,
            capture_output=True,
            text=True,
        ).stdout
        return [float(seconds) for seconds in re.findall(r"Trial Time:\s*(\S+)", self.output)]

    def answer(self) -> Array | None:
        printed = np.array(re.findall(self.program.pattern, self.output), float)
        return relative_to_best(printed) if self.program.name == "pr_spmv" else printed

    def summary(self, answer: Array) -> Array:
        return self.program.summary(answer)

    def close(self) -> None:
        self.output = ""


class GapBetweenness(Gap):
    """It draws its own sources, among the vertices that have edges, so its scores are not ours."""

    def __init__(self, folder: Path, graph: GraphInput, sources: int) -> None:
        super().__init__(folder, Program("bc", "", np.asarray), graph)
        self.sources = sources

    def arguments(self) -> list[object]:
        return ["-i", self.sources]

    def answer(self) -> None:
        return None
