"""The fastest sparse solvers on PyPI, each given its matrix in the layout that it likes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import celer
import numpy as np
import skglm
from skimage import restoration
from sklearn import linear_model

from contest import Array
from library import Library
from sensing_inputs import NoisyPicture, SparseProblem

MOST_NIHT_ITERATIONS = 500


def tolerances(allowed: float) -> list[float]:
    """From far looser than the error allowed to far tighter, since solvers scale theirs apart."""
    return [allowed * 10 ** (-step / 2) for step in range(-4, 9)]


def lasso(problem: SparseProblem, penalty: float, dtype: type, allowed: float) -> list[Library]:
    """Each library divides the squared error by the number of rows."""
    measured: Array = problem.noisy.astype(dtype)
    shared = {"alpha": penalty / len(problem.matrix), "fit_intercept": False}

    def scikit_learn(matrix: Array, tolerance: float, gram: bool = False) -> Any:
        solver = linear_model.Lasso(tol=tolerance, precompute=False, copy_X=False, **shared)
        if gram:
            solver.precompute = matrix.T @ matrix
        return solver.fit(matrix, measured.T, check_input=False).coef_

    def one_by_one(
        solver: Callable[..., Any], scale: float, matrix: Array, tolerance: float
    ) -> Any:
        configured = solver(tol=tolerance * scale, max_iter=30, max_epochs=1000, **shared)
        return [configured.fit(matrix, values).coef_.copy() for values in measured]

    runs: dict[str, Callable[[Array, float], Any]] = {
        "scikit-learn": scikit_learn,
        "celer": partial(one_by_one, celer.Lasso, 1),
        "skglm": partial(one_by_one, skglm.Lasso, shared["alpha"]),
    }
    if len(measured) > 1:
        runs["scikit-learn, Gram"] = partial(scikit_learn, gram=True)
    by_columns = partial(np.asfortranarray, problem.matrix, dtype)
    return [
        Library(name, by_columns, run, settings=tolerances(allowed)) for name, run in runs.items()
    ]


def niht(matrix: Array, measured: Array, sparsity: int, tolerance: float) -> Array:
    """Normalised iterative hard thresholding (Blumensath and Davies, 2010), a signal on each row."""
    signals = np.zeros((len(measured), matrix.shape[1]), matrix.dtype)
    each = np.arange(len(measured))[:, None]

    def largest(values: Array) -> Array:
        return np.argpartition(np.abs(values), -sparsity, axis=1)[:, -sparsity:]

    def scattered(support: Array, values: Array) -> Array:
        dense = np.zeros_like(signals)
        dense[each, support] = values
        return dense

    def measurer(support: Array) -> Callable[[Array], Array]:
        """One signal needs only its own columns. A batch is faster as a whole product."""
        if len(measured) > 1:
            return lambda values: scattered(support, values) @ matrix.T
        columns = matrix[:, support[0]].T
        return lambda values: values @ columns

    good_enough = tolerance**2 * np.square(measured).sum(axis=1)
    proposal = measured @ matrix
    for _ in range(MOST_NIHT_ITERATIONS):
        support = largest(proposal)
        values, measure = proposal[each, support], measurer(support)
        residuals = measured - measure(values)
        if (np.square(residuals).sum(axis=1) <= good_enough).all():
            break
        proposal = residuals @ matrix
        slope = proposal[each, support]
        curvature = np.square(measure(slope)).sum(axis=1) + np.finfo(matrix.dtype).tiny
        proposal *= (np.square(slope).sum(axis=1) / curvature)[:, None]
        proposal[each, support] += values
    return scattered(support, values)


def recovery(problem: SparseProblem, settings: Sequence[float]) -> list[Library]:
    """In float32. OMP may need a few columns more than the sparsity, to make up for wrong picks."""
    measured, sparsity = problem.exact.astype(np.float32), problem.sparsity

    def omp(matrix: Array, columns: float) -> Any:
        gram = len(measured) > 1
        return linear_model.orthogonal_mp(
            matrix, measured.T, n_nonzero_coefs=int(columns), precompute=gram
        ).T

    by_columns = partial(np.asfortranarray, problem.matrix, np.float32)
    return [
        Library("scikit-learn OMP", by_columns, omp, settings=omp_columns(sparsity)),
        Library(
            "NumPy NIHT",
            by_columns,
            lambda matrix, tolerance: niht(matrix, measured, sparsity, tolerance),
            settings=settings,
        ),
    ]


def omp_columns(sparsity: int) -> list[int]:
    """The numbers of columns that OMP is tried with."""
    return [round(sparsity * spare) for spare in (1, 1.05, 1.1, 1.2, 1.4)]


def denoising(picture: NoisyPicture, settings: Sequence[float]) -> list[Library]:
    """In float32, for a set number of iterations."""

    def chambolle(pixels: Array, iterations: float) -> Any:
        return restoration.denoise_tv_chambolle(
            pixels, weight=picture.penalty, eps=0, max_num_iter=int(iterations)
        )

    in_float32 = partial(picture.pixels.astype, np.float32)
    return [Library("scikit-image", in_float32, chambolle, settings=settings)]
