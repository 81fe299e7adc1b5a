"""Penalised regression, on scikit-learn's scale."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from .._arguments import as_array, check_flags, real, reals, whole, whole_or_none
from .._progress import Listener, call
from .._results import Stopped, checked, result
from .arguments import Floats, Indices, Limits, positions_below
from .operator import Matrix, Sparse, as_operator
from .recovery import operands

Folds: TypeAlias = int | Iterable[tuple[ArrayLike, ArrayLike]]


@result
class Fit(Stopped):
    """The result of `regress`. It has converged only if every fold has too, at every alpha."""

    coefficients: Floats
    """One for each feature, in the data's units."""
    intercept: float
    alpha: float
    """As it was given, or as cross-validation chose it."""
    gap: float
    """The relative duality gap: how far above its least value the objective can be."""
    iterations: int
    """Those of the whole job. Folds that run together count once."""
    alphas: NDArray[np.float64]
    """Those that cross-validation tried, greatest first. Without it there are none."""
    fold_errors: NDArray[np.float64]
    """For each of those, a row with each fold's mean squared error on what it held out."""
    _terms: tuple[Indices, Indices, Floats] = field(repr=False)

    def path(self) -> Floats:
        """Make a row for each of `alphas`, with the coefficients of a fit to all the data."""
        places, features, values = self._terms
        path = np.zeros((len(self.alphas), len(self.coefficients)), values.dtype)
        path[places, features] = values
        return path


@dataclass
class Model:
    """The options of every fit."""

    l1_ratio: float
    intercept: bool
    nonnegative: bool
    limits: Limits
    standardize: bool = False
    sample_weights: ArrayLike | None = None
    penalty_weights: ArrayLike | None = None
    groups: ArrayLike | None = None

    def __post_init__(self) -> None:
        check_flags(
            intercept=self.intercept, nonnegative=self.nonnegative, standardize=self.standardize
        )
        self.l1_ratio = real("l1_ratio", self.l1_ratio)
        for name in "sample_weights", "penalty_weights":
            if (weights := getattr(self, name)) is not None:
                setattr(self, name, reals(name, weights, np.float64))
        if self.groups is not None:
            labels = as_array("groups", self.groups, 1)
            self.groups = np.unique(labels, return_inverse=True)[1].astype(np.uintp)


@dataclass
class Search:
    """The options of cross-validation."""

    folds: int | list[tuple[NDArray[np.uintp], ...]]
    alphas: int | NDArray[np.float64]
    span: float
    seed: int | None

    @classmethod
    def of(
        cls, rows: int, folds: Any, alphas: Any, span: float, seed: int | None = None
    ) -> "Search":
        def positions(given: ArrayLike) -> NDArray[np.uintp]:
            part = np.asarray(given)
            is_mask = part.dtype.kind == "b" and part.shape == (rows,)
            return positions_below("folds", np.flatnonzero(part) if is_mask else part, rows)

        return cls(
            [(positions(fitted), positions(held_out)) for fitted, held_out in folds]
            if np.iterable(folds)
            else whole("folds", folds),
            reals("alphas", alphas, np.float64) if np.ndim(alphas) else whole("alphas", alphas),
            real("alpha_span", span),
            whole_or_none("seed", seed),
        )


def fit(
    design: Matrix,
    y: ArrayLike,
    strength: float | Search,
    model: Model,
    device: str,
    progress: Listener = None,
) -> Fit:
    native, target = operands(design, y, 1, real_only="regression")
    coefficients, intercept, alpha, (iterations, gap, stop), (alphas, errors, terms) = (
        _native.regress(call(device, progress), native, target, strength, model)
    )
    return Fit(
        coefficients=coefficients,
        intercept=intercept,
        alpha=alpha,
        gap=gap,
        iterations=iterations,
        stop=stop,
        alphas=alphas,
        fold_errors=errors.reshape(len(alphas), len(errors) // max(len(alphas), 1)),
        _terms=terms,
    )


def regress(
    X: ArrayLike | Sparse | Matrix,
    y: ArrayLike,
    alpha: float | None = None,
    *,
    l1_ratio: float = 1.0,
    intercept: bool = True,
    nonnegative: bool = False,
    standardize: bool = False,
    sample_weights: ArrayLike | None = None,
    penalty_weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    folds: Folds = 5,
    seed: int | None = None,
    alphas: int | ArrayLike = 100,
    alpha_span: float = 1e-3,
    tolerance: float | None = None,
    max_iterations: int | None = None,
    device: str = "auto",
    progress: Listener = None,
) -> Fit:
    """Fit a LASSO, an elastic net or a group LASSO. `sparsewarp.linear_model` has estimators.

    It minimises ½·mean((y − Xβ − b)²) + alpha·Σ weight·(l1_ratio·|β| + ½(1 − l1_ratio)·β²).

    Parameters
    ----------
    X
        A dense or sparse matrix, with a column for each feature.
    alpha
        The penalty's strength. By default cross-validation chooses it.
    standardize
        Penalise each feature as if its variance were 1. Coefficients stay in the data's units.
    sample_weights
        One for each row. A row of weight 2 counts as that row twice.
    penalty_weights
        A factor for each feature's penalty. One of 0 leaves it unpenalised.
    groups
        A label for each feature. Those with one label enter the model together: their Euclidean
        length takes the place of |β|.
    folds
        How many, or for each the rows to fit and the rows to test on.
    seed
        Deal the rows into folds at random, instead of in runs.
    alphas
        Those to try, or how many. These fall evenly in logarithm, from the least that leaves every
        feature out down to `alpha_span` times that.
    tolerance
        Each fit stops once its relative duality gap is at most this. The default is 1e-4 in
        float32. In float64 it is 1e-8, and 1e-6 along the paths of cross-validation.
    max_iterations
        For each fit. The default is 10,000.

    Examples
    --------
    >>> fit = sw.regress([[0], [1], [3]], [1, 2, 6], alpha=0.5, sample_weights=[2, 1, 1])
    >>> fit.coefficients.round(3), round(fit.intercept, 3)
    (array([1.333]), 1.167)
    """
    design = as_operator(X, "X")
    if not isinstance(design, Matrix):
        raise TypeError("`X` is an operator, but regression needs a dense or a sparse matrix")
    limits, weights = Limits(tolerance, max_iterations), (sample_weights, penalty_weights)
    model = Model(l1_ratio, intercept, nonnegative, limits, standardize, *weights, groups)
    strength = (
        Search.of(design.shape[0], folds, alphas, alpha_span, seed)
        if alpha is None
        else real("alpha", alpha)
    )
    return checked("regress", fit(design, y, strength, model, device, progress))
