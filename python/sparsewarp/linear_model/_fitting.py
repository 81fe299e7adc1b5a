"""What the penalised estimators share."""

import numbers
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import _check_sample_weight, check_array, validate_data

from .._sensing.arguments import Limits
from .._sensing.operator import Matrix
from .._sensing.regression import Fit, Model, Search, fit

# A fit that stalls below this gap has met the rounding of float64.
_ROUNDING = 1e-10


class Problem:
    """An estimator's data, checked by scikit-learn so that its messages are raised."""

    def __init__(self, estimator: Any, X: Any, y: Any, sample_weight: Any) -> None:
        estimator._validate_params()
        self.estimator = estimator
        self.X, y = validate_data(
            estimator,
            X,
            y,
            accept_sparse=["csc", "csr"],
            dtype=[np.float64, np.float32],
            multi_output=True,
            y_numeric=True,
        )
        self.y = check_array(y, dtype=self.X.dtype, ensure_2d=False, input_name="y")
        self.weights = None
        if sample_weight is not None and not isinstance(sample_weight, numbers.Number):
            self.weights = _check_sample_weight(sample_weight, self.X, dtype=np.float64)
        self.design = Matrix(self.X)

    def model(self, l1_ratio: float, **options: Any) -> Model:
        given = self.estimator
        limits = Limits(given.tol, given.max_iter)
        options["sample_weights"] = self.weights
        return Model(l1_ratio, given.fit_intercept, given.positive, limits, **options)

    def fit(self, y: NDArray[Any], strength: float | Search, model: Model) -> Fit:
        found = fit(self.design, y, strength, model, self.estimator.device)
        if found.stop == "iteration_limit" or (
            found.stop == "stalled" and found.gap > max(self.estimator.tol, _ROUNDING)
        ):
            advice = "raise `tol`" if found.stop == "stalled" else "raise `max_iter` or `tol`"
            message = f"Objective did not converge: the relative gap is {found.gap:.3g}; {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return found

    def dual_gap(self, y: NDArray[Any], found: Fit, model: Model) -> float:
        """scikit-learn's is absolute, where ours is a fraction of the objective."""
        coefficients = found.coefficients.astype(np.float64)
        misses = y - self.X @ found.coefficients - found.intercept
        weights = np.asarray(1.0 if model.penalty_weights is None else model.penalty_weights)
        squares = (weights * coefficients) ** 2
        if model.groups is not None:
            squares = np.bincount(np.asarray(model.groups, np.intp), squares)
        ridge = np.sum(weights * coefficients**2) / 2
        penalty = model.l1_ratio * np.sqrt(squares).sum() + (1 - model.l1_ratio) * ridge
        error = np.average(np.square(misses, dtype=np.float64), weights=self.weights)
        return float(found.gap * (error / 2 + found.alpha * penalty))

    def fit_each_target(self, model: Model) -> None:
        targets = self.y.reshape(len(self.y), -1).T
        self.record(model, [self.fit(y, float(self.estimator.alpha), model) for y in targets])

    def record(self, model: Model, fits: list[Fit]) -> None:
        """Give the estimator its attributes, shaped as scikit-learn shapes them."""
        estimator, targets = self.estimator, self.y.reshape(len(self.y), -1).T
        gaps = [self.dual_gap(y, found, model) for y, found in zip(targets, fits, strict=True)]
        each = 0 if len(fits) == 1 else slice(None)
        estimator.coef_ = np.array([found.coefficients for found in fits])[each]
        estimator.dual_gap_ = np.array(gaps, self.X.dtype)[each]
        estimator.n_iter_ = [max(found.iterations, 1) for found in fits][each]
        intercepts = np.array([found.intercept for found in fits], self.X.dtype)
        intercept = intercepts[0] if self.y.ndim == 1 else intercepts
        estimator.intercept_ = intercept if model.intercept else 0.0
