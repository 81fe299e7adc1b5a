"""Seeded sensing problems, and judges that work in float64 and trust no solver."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from skimage import data, transform

from contest import Array

LASSO_NOISE = 0.01
PICTURE_NOISE = 0.1
# Enough to put the dual bound within about 1e-6 of the optimum.
BOUND_ITERATIONS = 1000


def in_float32(values: Array) -> Array:
    """Rounded, so that both precisions get the very same problem."""
    return values.astype(np.float32).astype(np.float64)


@dataclass
class SparseProblem:
    """A signal, and its measurements, on each row."""

    matrix: Array
    sparsity: int
    signals: Array
    exact: Array
    noisy: Array

    def recovery_error(self, found: Array) -> float:
        """The worst signal's relative error."""
        missed = np.linalg.norm(found.reshape(self.signals.shape) - self.signals, axis=1)
        return float((missed / np.linalg.norm(self.signals, axis=1)).max())

    def largest_penalty(self) -> float:
        """The least λ at which the LASSO's answer is zero, for the median signal."""
        return float(np.median(np.abs(self.noisy @ self.matrix).max(axis=1)))

    def duality_gap(self, penalty: float, found: Array) -> float:
        """The worst signal's gap, relative to its ½‖y − Ax‖² + λ‖x‖₁."""
        signals = found.reshape(self.signals.shape).astype(np.float64)
        residuals = self.noisy - signals @ self.matrix.T
        primal = np.square(residuals).sum(axis=1) / 2 + penalty * np.abs(signals).sum(axis=1)
        excess = np.abs(residuals @ self.matrix).max(axis=1, keepdims=True) / penalty
        feasible = residuals / np.maximum(excess, 1)
        dual = (feasible * (self.noisy - feasible / 2)).sum(axis=1)
        return float((1 - dual / primal).max())


@cache
def sparse_problem(rows: int, sparsity: int, count: int, seed: int) -> SparseProblem:
    """A Gaussian matrix with four columns for each row, and signals with Gaussian amplitudes."""
    random = np.random.default_rng(seed)
    matrix = in_float32(random.normal(0, rows**-0.5, (rows, 4 * rows)))
    signals = np.zeros((count, 4 * rows))
    signals[:, :sparsity] = in_float32(random.normal(size=(count, sparsity)))
    signals = random.permuted(signals, axis=1)
    exact = signals @ matrix.T
    noisy = in_float32(exact + random.normal(0, LASSO_NOISE, exact.shape))
    return SparseProblem(matrix, sparsity, signals, exact, noisy)


def gradient(picture: Array) -> Array:
    """Differences downwards and to the right, which are zero at the far edges."""
    down = np.diff(picture, axis=0, append=picture[-1:])
    return np.stack([down, np.diff(picture, axis=1, append=picture[:, -1:])])


def divergence(field: Array) -> Array:
    """The negative adjoint of `gradient`, for a field that is zero at the far edges."""
    return np.asarray(np.diff(field[0], axis=0, prepend=0) + np.diff(field[1], axis=1, prepend=0))


class NoisyPicture:
    """The camera photograph with noise, to be denoised by minimising ½‖x − f‖² + λ·TV(x)."""

    def __init__(self, side: int, penalty: float, seed: int) -> None:
        clean = transform.resize(data.camera() / 255, (side, side))
        noise = np.random.default_rng(seed).normal(0, PICTURE_NOISE, clean.shape)
        self.pixels, self.penalty = in_float32(clean + noise), penalty
        self.lower_bound = self.dual_bound()

    def dual_bound(self) -> float:
        """Any field no longer than λ gives a bound. Accelerated projection finds a good one."""
        field = ahead = np.zeros((2, *self.pixels.shape))
        for step in range(BOUND_ITERATIONS):
            moved = ahead + gradient(self.pixels + divergence(ahead)) / 8
            moved /= np.maximum(np.sqrt(np.square(moved).sum(axis=0)) / self.penalty, 1)
            field, ahead = moved, moved + step / (step + 3) * (moved - field)
        smooth = self.pixels + divergence(field)
        return float(np.square(self.pixels).sum() - np.square(smooth).sum()) / 2

    def excess(self, found: Array) -> float:
        """How far the objective may be above its least value, relative to that."""
        picture = found.reshape(self.pixels.shape).astype(np.float64)
        variation = np.hypot(*gradient(picture)).sum()
        objective = np.square(picture - self.pixels).sum() / 2 + self.penalty * variation
        return float(objective / self.lower_bound - 1)
