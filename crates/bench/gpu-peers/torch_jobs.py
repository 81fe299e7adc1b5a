"""The GPU kit's jobs on PyTorch, which calls cuSPARSE, cuBLAS and cuFFT.

Usage: torch_jobs.py DEVICE

Each line of the input is a request in JSON, which names a job and raw arrays in the current folder.
This writes `answer` there, and prints the job's times as a line of JSON.

A job is a function of its graph or matrix, and of its settings. It gives a function of the input
that is new in each call. So the same data stays on the device as does for sparsewarp.
"""

import json
import os
import queue
import statistics
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import graphs
import matrices
import mri
import signals

Call = Callable[[Tensor], Tensor]

RUNS = 5
# A slow job is not run again once its timed runs have taken this long.
ENOUGH_SECONDS = 3.0

JOBS: dict[str, Callable[..., Call]] = {
    "bfs": graphs.bfs,
    "pagerank": graphs.pagerank,
    "floyd_warshall": graphs.floyd_warshall,
    "apply": matrices.apply,
    "apply_adjoint": matrices.apply_adjoint,
    "iht": matrices.iht,
    "amp": matrices.amp,
    "soft_threshold": signals.soft_threshold,
    "dct": signals.dct,
    "fourier": signals.fourier,
    "denoise": signals.denoise,
    "mri": mri.sense,
}


def load(name: str) -> Tensor:
    """A file's values, whose type is its extension, in ordinary memory."""
    path = Path(name)
    dtype = getattr(torch, path.suffix[1:])
    length = path.stat().st_size // 4
    if length == 0:
        return torch.empty(0, dtype=dtype)
    return torch.from_file(name, size=length, dtype=dtype).clone()


def save_answer(answer: Tensor) -> None:
    file = torch.from_file("answer", shared=True, size=answer.numel(), dtype=answer.dtype)
    file.copy_(answer.flatten())


def time_once(call: Call, values: Tensor, device: str) -> tuple[float, float]:
    """The seconds on the device, and those of the whole call with its copies."""
    start = torch.cuda.Event(enable_timing=True)
    stop = torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    started = time.perf_counter()
    uploaded = values.to(device)
    start.record()
    answer = call(uploaded)
    stop.record()
    answer = answer.cpu()
    whole_call = time.perf_counter() - started
    stop.synchronize()
    return start.elapsed_time(stop) / 1000, whole_call


def median_times(call: Call, values: Tensor, device: str) -> tuple[float, float]:
    on_device: list[float] = []
    whole_call: list[float] = []
    while len(whole_call) < RUNS and sum(whole_call) < ENOUGH_SECONDS:
        device_seconds, call_seconds = time_once(call, values, device)
        on_device.append(device_seconds)
        whole_call.append(call_seconds)
    return statistics.median(on_device), statistics.median(whole_call)


def serve(request: dict[str, Any], device: str) -> dict[str, Any]:
    if device != "cpu":
        if not torch.cuda.is_available():
            return {"skipped": "this PyTorch cannot use the GPU"}
        torch.cuda.set_device(device)
    arrays = {name: load(file).to(device) for name, file in request["arrays"].items()}
    call = JOBS[request["job"]](**arrays, **request["settings"])
    values = load(request["input"])
    save_answer(call(values.to(device)).cpu())
    on_device, whole_call = (None, None) if device == "cpu" else median_times(call, values, device)
    return {
        "peer": f"PyTorch {torch.__version__}",
        "gpu_device_seconds": on_device,
        "gpu_call_seconds": whole_call,
    }


def read_requests(requests: queue.SimpleQueue[str]) -> None:
    """The end of the input ends the process, even during a job: the kit has given up on it."""
    for line in sys.stdin:
        requests.put(line)
    os._exit(0)


def main() -> None:
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=read_requests, args=[requests], daemon=True).start()
    while True:
        result = serve(json.loads(requests.get()), sys.argv[1])
        torch.cuda.empty_cache()
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
