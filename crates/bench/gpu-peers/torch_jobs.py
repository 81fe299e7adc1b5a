"""The GPU kit's jobs on PyTorch, which calls cuSPARSE and cuBLAS.

Usage: torch_jobs.py JOB DEVICE SETTINGS

The kit leaves raw arrays in the current folder. This writes `answer` there, and prints its time
as JSON. Inputs are on the device before the clock starts, as they are for sparsewarp.
"""

import json
import math
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

Job = Callable[[], Tensor]

RUNS = 5
MOST_ITERATIONS = 1000
# As often as sparsewarp's solvers make the host wait.
ITERATIONS_PER_LOOK = 8


def load(name: str, dtype: torch.dtype, device: str) -> Tensor:
    length = Path(name).stat().st_size // 4
    return torch.from_file(name, size=length, dtype=dtype).to(device)


def pagerank(device: str, iterations: int, damping: float) -> Job:
    offsets, targets = (load(name, torch.int32, device) for name in ("offsets", "targets"))
    n = len(offsets) - 1
    degrees = offsets.diff().float()
    # The graph is undirected, so its rows are also its incoming arcs.
    shares = 1 / degrees[targets.long()]
    matrix = torch.sparse_csr_tensor(offsets, targets, shares, size=(n, n))
    dangling = (degrees == 0).float()

    def run() -> Tensor:
        ranks = torch.full((n,), 1 / n, device=device)
        for _ in range(iterations):
            teleport = (1 - damping + damping * dangling.dot(ranks)) / n
            ranks = torch.add(teleport, matrix @ ranks, alpha=damping)
        return ranks

    return run


def columns_and_vector(device: str) -> tuple[Tensor, Tensor]:
    return load("columns", torch.float32, device), load("vector", torch.float32, device)


def apply(device: str, products: int) -> Job:
    values, x = columns_and_vector(device)
    matrix = values.view(len(x), -1).T
    return lambda: [matrix @ x for _ in range(products)][-1]


def apply_adjoint(device: str, products: int) -> Job:
    values, y = columns_and_vector(device)
    columns = values.view(-1, len(y))
    return lambda: [columns @ y for _ in range(products)][-1]


def is_solved(iteration: int, misfit: Tensor, goal: float) -> bool:
    return iteration % ITERATIONS_PER_LOOK == 0 and float(misfit.norm()) <= goal


def iht(device: str, sparsity: int, residual: float) -> Job:
    """Normalised IHT. Products with a sparse vector read only the columns of its support."""
    values, y = columns_and_vector(device)
    columns = values.view(-1, len(y))
    goal = residual * float(y.norm())

    def run() -> Tensor:
        x = torch.zeros(len(columns), device=device)
        gradient = columns @ y
        support = gradient.abs().topk(sparsity, sorted=False).indices
        chosen = columns[support]
        for iteration in range(1, MOST_ITERATIONS):
            direction = gradient[support]
            image = direction @ chosen
            step = (direction.dot(direction) / image.dot(image)).nan_to_num(1.0)
            moved = torch.addcmul(x, step, gradient)
            support = moved.abs().topk(sparsity, sorted=False).indices
            kept, chosen = moved[support], columns[support]
            x = torch.zeros_like(x).scatter_(0, support, kept)
            misfit = torch.addmv(y, chosen.T, kept, alpha=-1)
            if is_solved(iteration, misfit, goal):
                return x
            gradient = columns @ misfit
        raise RuntimeError("IHT did not converge")

    return run


def amp(device: str, threshold: float, residual: float) -> Job:
    values, y = columns_and_vector(device)
    columns = values.view(-1, len(y))
    goal = residual * float(y.norm())

    def run() -> Tensor:
        x, z = torch.zeros(len(columns), device=device), y
        for iteration in range(1, MOST_ITERATIONS):
            level = z.norm() * (threshold / math.sqrt(len(y)))
            noisy = torch.addmv(x, columns, z)
            x = noisy - noisy.clamp(-level, level)
            misfit = torch.addmv(y, columns.T, x, alpha=-1)
            if is_solved(iteration, misfit, goal):
                return x
            z = torch.addcmul(misfit, x.count_nonzero() / len(y), z)
        raise RuntimeError("AMP did not converge")

    return run


JOBS: dict[str, Callable[..., Job]] = {
    "pagerank": pagerank,
    "apply": apply,
    "apply_adjoint": apply_adjoint,
    "iht": iht,
    "amp": amp,
}


def device_seconds(job: Job, device: str) -> float:
    with torch.cuda.device(device):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        job()
        stop.record()
        stop.synchronize()
    return float(start.elapsed_time(stop)) / 1000


def main() -> None:
    name, device, settings = sys.argv[1:]
    if device != "cpu" and not torch.cuda.is_available():
        print(json.dumps({"skipped": "this PyTorch cannot use the GPU"}))
        return
    job = JOBS[name](device, **json.loads(settings))
    answer = job().cpu()
    torch.from_file("answer", shared=True, size=len(answer), dtype=torch.float32).copy_(answer)
    seconds = None
    if device != "cpu":
        seconds = statistics.median(device_seconds(job, device) for _ in range(RUNS))
    print(json.dumps({"peer": f"PyTorch {torch.__version__}", "gpu_device_seconds": seconds}))


if __name__ == "__main__":
    main()
