"""Time the sparsewarp program's CPU path against SciPy, in turn and on the same inputs.

Usage: against_scipy.py PATH_TO_SPARSEWARP

Both work in float64 on a graph that is already loaded, and their answers must agree. Each
sparsewarp time is a first call in a new process, so it includes any one-off preparation;
SciPy's are repeated calls.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

RUNS = 5
DAMPING = 0.85
ITERATIONS = 20

Vector = NDArray[np.float64]


@dataclass
class Job:
    """One job, as sparsewarp's arguments and as a call to SciPy."""

    name: str
    arguments: list[str]
    peer: Callable[[], Any]
    # Turns the peer's result into what sparsewarp writes. This is not timed.
    answer: Callable[[Any], Vector] = np.asarray


def pagerank(matrix: Any) -> Callable[[], Vector]:
    """SciPy has no PageRank, so this is the usual loop over its sparse product."""
    count, degrees = matrix.shape[0], np.diff(matrix.indptr)
    dangling, scale = np.flatnonzero(degrees == 0), DAMPING / np.maximum(degrees, 1)

    def run() -> Vector:
        ranks = np.full(count, 1 / count)
        for _ in range(ITERATIONS):
            teleported = (1 - DAMPING + DAMPING * ranks[dangling].sum()) / count
            ranks = matrix @ (ranks * scale) + teleported
        return ranks

    return run


def levels(result: Any) -> Vector:
    """The levels of a search, from its order and its parents."""
    order, parents = result
    found = np.full(len(parents), np.inf)
    found[order[0]] = 0
    for vertex in order[1:]:
        found[vertex] = found[parents[vertex]] + 1
    return found


def graph_jobs(name: str, path: Path, count: int) -> Iterator[Job]:
    """BFS and PageRank on an edge list. A grid is searched from a corner, others from the hub."""
    ends = np.loadtxt(path, dtype=np.int32)
    ends = ends[ends[:, 0] != ends[:, 1]]
    matrix = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(count, count))
    matrix = (matrix + matrix.T).tocsr()
    matrix.data[:] = 1
    source = 0 if name == "grid" else int(np.diff(matrix.indptr).argmax())
    vertices = path.with_suffix(".v")
    np.savetxt(vertices, np.arange(count), fmt="%d")
    graph = [str(path), "--undirected", "--drop-self-loops", "--vertices", str(vertices)]
    yield Job(
        f"BFS, {name}",
        ["bfs", *graph, "--source", str(source)],
        lambda: csgraph.breadth_first_order(matrix, source),
        levels,
    )
    arguments = ["pagerank", *graph, "--iterations", str(ITERATIONS)]
    yield Job(f"PageRank, {name}", arguments, pagerank(matrix))


def jobs(program: str, folder: Path) -> Iterator[Job]:
    """Generates each input when its turn comes."""
    for name, count, shape in [
        ("kronecker", 1 << 20, ["--scale", "20"]),
        ("grid", 1000 * 1000, ["--rows", "1000", "--columns", "1000"]),
    ]:
        path = folder / f"{name}.txt"
        subprocess.run([program, "generate", name, *shape, "-q", "-o", path], check=True)
        yield from graph_jobs(name, path, count)
    weights = np.random.default_rng(1).integers(1, 1001, (2048, 2048)).astype(np.float64)
    np.fill_diagonal(weights, 0)
    np.save(folder / "dense.npy", weights)
    arguments = ["apsp", str(folder / "dense.npy")]
    yield Job("Floyd-Warshall, 2048", arguments, lambda: csgraph.floyd_warshall(weights))


def main(program: str) -> None:
    """Prints the median times and their ratio."""
    print(f"{'job':24}{'sparsewarp s':>14}{'SciPy s':>10}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        output, report = Path(scratch, "result.npy"), Path(scratch, "report.json")
        options = ["--device", "cpu", "-q", "-o", str(output), "--report", str(report)]
        for job in jobs(program, Path(scratch)):
            ours: list[float] = []
            theirs: list[float] = []
            for _ in range(RUNS):
                subprocess.run([program, *job.arguments, *options], check=True)
                ours.append(json.loads(report.read_text())["compute_seconds"])
                if theirs and theirs[0] < 1:
                    job.peer()  # Warms the caches again.
                started = time.perf_counter()
                result = job.peer()
                theirs.append(time.perf_counter() - started)
            np.testing.assert_allclose(np.load(output), job.answer(result), rtol=1e-9)
            own, peer = statistics.median(ours), statistics.median(theirs)
            print(f"{job.name:24}{own:14.3f}{peer:10.3f}{peer / own:8.1f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
