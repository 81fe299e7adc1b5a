"""MRI of BART's phantom, against BART and SigPy. The inputs need the program `bart`."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sigpy.mri import app

from contest import Array, Contender, Job
from library import Library
from options import Options
from ours import Ours

COILS = 8
ITERATIONS = [*range(6, 21), 25, 30, 40, 60, 100]
# An NRMSE, and the λ and step with which BART and SigPy reach it soonest, by a search that also
# chose Haar's wavelet for both. SigPy cannot reach the first.
TARGETS = {
    0.0425: ((0.008, 1.25), None),
    0.043: ((0.008, 1.25), (1.75, 1.25)),
    0.066: ((0.018, 1.3), (4.0, 1.3)),
}
# Times as much of the coils' pictures as BART's maps leave unexplained.
ALLOWED_UNEXPLAINED = 1.1


def bart(folder: Path, command: str) -> float:
    """Runs a command of BART's, and gives its seconds."""
    start = time.perf_counter()
    subprocess.run(["bart", *command.split()], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def read_cfl(folder: Path, name: str) -> Array:
    """As coils × rows × columns, or rows × columns."""
    sizes = [int(it) for it in (folder / f"{name}.hdr").read_text().splitlines()[1].split()]
    values = np.fromfile(folder / f"{name}.cfl", np.complex64).reshape(sizes[:4], order="F")
    return np.ascontiguousarray(np.moveaxis(values, 3, 0).squeeze())


@cache
def phantom(inputs: Path, side: int, seed: int) -> Path:
    """A folder with a scan that keeps about one sample in four, its maps and its true picture."""
    folder = inputs / f"phantom-{side}-{seed}"
    if not (folder / "reference.cfl").exists():
        folder.mkdir(parents=True, exist_ok=True)
        bart(folder, f"phantom -x {side} -s {COILS} -k upright")
        bart(folder, "transpose 0 2 upright full")
        bart(folder, f"poisson -Y {side} -Z {side} -y 2 -z 2 -C 24 -s {seed} mask")
        bart(folder, "fmac full mask scan")
        bart(folder, "ecalib -m1 -r 24 scan maps")
        bart(folder, "fft -iu 6 full coils")
        bart(folder, "fmac -C -s 8 coils maps reference")
    return folder


class Bart(Contender):
    """Its time to start up is taken off. `command` has a place for the iterations."""

    name = "BART"

    def __init__(self, folder: Path, command: str, settings: Sequence[float]) -> None:
        self.folder, self.command, self.settings = folder, command, settings

    def open(self) -> None:
        return None

    def call(self, setting: float, count: int) -> list[float]:
        command = f"{self.command.format(int(setting))} found"
        start_up = bart(self.folder, "version")
        return [bart(self.folder, command) - start_up for _ in range(count)]

    def answer(self) -> Array:
        return parts(read_cfl(self.folder, "found"))

    def close(self) -> None:
        return None


def parts(values: Array) -> Array:
    """Real and imaginary parts in turn, as our program takes and gives them."""
    return np.ravel(values).astype(np.complex128).view(np.float64)


def given(scan: Array) -> dict[str, object]:
    """A scan, as our program takes it."""
    _, rows, columns = scan.shape
    return {"measured": parts(scan), "rows": rows, "columns": columns, "precision": "f32"}


def reconstruction(options: Options, nrmse: float) -> Job:
    """SENSE with a wavelet prior and BART's maps. Ours has its default λ."""
    folder = phantom(options.inputs, round(256 * options.sensing), options.seed)
    scan, maps, reference = (read_cfl(folder, name) for name in ("scan", "maps", "reference"))
    for_bart, for_sigpy = TARGETS[nrmse]
    pics = "pics -S -l1 --wavelet haar -r {} -s {} -i {{}} scan maps".format(*for_bart)

    def sigpy(penalty: float, step: float, scan: Array, iterations: float) -> Any:
        settings = {"max_iter": int(iterations), "alpha": step, "show_pbar": False}
        return app.L1WaveletRecon(scan, maps, penalty, wave_name="haar", **settings).run()

    def error(found: Array) -> float:
        return float(np.linalg.norm(found - parts(reference)) / np.linalg.norm(reference))

    contenders = [
        Ours(options.program, "sense", given(scan) | {"matrix": parts(maps)}, settings=ITERATIONS),
        Bart(folder, pics, ITERATIONS),
    ]
    if for_sigpy is not None:
        contenders.append(
            Library("SigPy", scan.copy, partial(sigpy, *for_sigpy), parts, ITERATIONS)
        )
    return Job(contenders, nrmse, error)


def calibration(options: Options) -> Job:
    """Maps are judged by how much of the fully sampled coils' pictures lies outside their span."""
    folder = phantom(options.inputs, round(256 * options.sensing), options.seed)
    scan, coils = read_cfl(folder, "scan"), read_cfl(folder, "coils")

    def unexplained(found: Array) -> float:
        maps = found.view(np.complex128).reshape(coils.shape)
        explained = maps * (maps.conj() * coils).sum(axis=0)
        return float(np.linalg.norm(coils - explained) / np.linalg.norm(coils))

    def sigpy(scan: Array, _: float) -> Any:
        return app.EspiritCalib(scan, show_pbar=False).run()

    contenders = [
        Ours(options.program, "espirit", given(scan)),
        Bart(folder, "ecalib -m1 -r {} scan", [24]),
        Library("SigPy", scan.copy, sigpy, parts),
    ]
    allowed = ALLOWED_UNEXPLAINED * unexplained(parts(read_cfl(folder, "maps")))
    return Job(contenders, allowed, unexplained, judges_peers=False)


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    if shutil.which("bart") is None:
        print("The MRI jobs are left out: they need the program `bart`.", file=sys.stderr)
        return
    for nrmse in TARGETS:
        yield f"mri/nrmse-{nrmse}", partial(reconstruction, options, nrmse)
    yield "mri/espirit", partial(calibration, options)
