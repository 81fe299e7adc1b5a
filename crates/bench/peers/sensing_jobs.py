"""The sensing jobs, and the accuracy that each asks for."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import sensing_peers
from contest import Array, Job
from options import Options
from ours import Ours
from sensing_inputs import NoisyPicture, SparseProblem, sparse_problem

ALLOWED_GAP = {"f32": 1e-4, "f64": 1e-6}
ALLOWED_RECOVERY_ERROR = 1e-4
ALLOWED_TV_EXCESS = 1e-3
TV_PENALTY = 0.1


def problem_of(options: Options, batch: bool) -> SparseProblem:
    """One signal of 200 entries in 8,000, or 256 signals of 32 entries in 2,048."""
    rows, sparsity, count = (512, 32, 256) if batch else (2000, 200, 1)
    scale = options.sensing
    return sparse_problem(round(rows * scale), round(sparsity * scale), count, options.seed)


def system(problem: SparseProblem, measured: Array, precision: str) -> dict[str, object]:
    """A matrix and measurements, as our program takes them."""
    rows = len(problem.matrix)
    return {"matrix": problem.matrix, "rows": rows, "measured": measured, "precision": precision}


def lasso_job(options: Options, batch: bool, precision: str, divisor: int) -> Job:
    """The LASSO at the largest useful λ over `divisor`, judged by its duality gap."""
    problem, allowed = problem_of(options, batch), ALLOWED_GAP[precision]
    penalty = problem.largest_penalty() / divisor
    given = system(problem, problem.noisy, precision) | {"penalty": penalty}
    ours = Ours(options.program, "lasso", given, settings=sensing_peers.tolerances(allowed))
    dtype = np.float32 if precision == "f32" else np.float64
    peers = sensing_peers.lasso(problem, penalty, dtype, allowed)
    return Job([ours, *peers], allowed, partial(problem.duality_gap, penalty))


def recovery_job(options: Options, batch: bool) -> Job:
    """Recovery from exact measurements in float32, judged against the true signals."""
    problem, settings = problem_of(options, batch), [1e-4, 5e-5, 2e-5, 1e-5, 3e-6, 1e-6]
    given = system(problem, problem.exact, "f32") | {"sparsity": problem.sparsity}
    columns = sensing_peers.omp_columns(problem.sparsity)
    ours = [
        Ours(options.program, "iht", given, "sparsewarp IHT", settings),
        Ours(options.program, "htp", given, "sparsewarp HTP", settings),
        Ours(options.program, "omp", given, "sparsewarp OMP", columns),
    ]
    peers = sensing_peers.recovery(problem, settings)
    return Job([*ours, *peers], ALLOWED_RECOVERY_ERROR, problem.recovery_error)


def denoising_job(options: Options) -> Job:
    """Isotropic TV denoising in float32, judged against a lower bound on the objective."""
    side = round(512 * options.sensing)
    picture = NoisyPicture(side, TV_PENALTY, options.seed)
    given = {"matrix": picture.pixels, "rows": side, "penalty": TV_PENALTY, "precision": "f32"}
    tolerances = [ALLOWED_TV_EXCESS * 1.25**step for step in range(10, -10, -1)]
    ours = Ours(options.program, "denoise", given, settings=tolerances)
    peers = sensing_peers.denoising(picture, [round(150 * 1.1**step) for step in range(20)])
    return Job([ours, *peers], ALLOWED_TV_EXCESS, picture.excess)


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    for precision in ALLOWED_GAP:
        for divisor in (20, 100):
            job = partial(lasso_job, options, False, precision, divisor)
            yield f"signal/lasso-{precision}-{divisor}", job
    yield "signal/recovery", partial(recovery_job, options, False)
    yield "batch/lasso", partial(lasso_job, options, True, "f32", 20)
    yield "batch/recovery", partial(recovery_job, options, True)
    yield "picture/denoise", partial(denoising_job, options)
