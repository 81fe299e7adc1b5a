"""The group LASSO, which scikit-learn lacks."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import linear_model
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arguments import reals, whole, wholes
from ._fitting import Problem


def _labels(groups: Any, features: int) -> NDArray[np.intp]:
    """Each feature's group."""
    if not np.iterable(groups):
        size = whole("groups", groups, least=1, bits=31)
        if features % size:
            raise ValueError(f"{features} features cannot be divided into groups of {size}")
        return np.arange(features, dtype=np.intp) // size
    given = list(groups)
    if not given or not all(map(np.iterable, given)):
        sizes = wholes("groups", given, np.intp, below=2**31)
        if sizes.sum() != features or not sizes.all():
            raise ValueError(
                f"`groups` lists sizes, which must be above 0 and add up to the {features} "
                "features; a list of lists gives each group's features"
            )
        return np.repeat(np.arange(len(sizes), dtype=np.intp), sizes)
    members = [wholes("groups", list(group), np.intp, below=features) for group in given]
    counts = np.bincount(np.concatenate(members), minlength=features)
    for feature in np.flatnonzero(counts != 1)[:1]:
        raise ValueError(f"feature {feature} is in {counts[feature]} groups, but must be in one")
    labels = np.empty(features, np.intp)
    for label, group in enumerate(members):
        labels[group] = label
    if not all(map(len, members)):
        raise ValueError("`groups` has an empty group")
    return labels


class GroupLasso(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A LASSO whose features enter the model in groups.

    It minimises ½·mean((y − Xβ − b)²) + alpha·Σ weight·‖β of a group‖₂. Its other parameters and
    its attributes are `Lasso`'s.

    Parameters
    ----------
    groups
        As in skglm and celer: the size of every group of neighbouring features, a list of such
        sizes, or a list of each group's features.
    weights
        A factor for each group's penalty; by default 1. One of 0 leaves it unpenalised.
    """

    _parameter_constraints = linear_model.Lasso._parameter_constraints

    def __init__(
        self,
        groups: Any = 1,
        alpha: float = 1.0,
        *,
        weights: ArrayLike | None = None,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        positive: bool = False,
        device: str = "auto",
    ) -> None:
        self.groups = groups
        self.alpha = alpha
        self.weights = weights
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.positive = positive
        self.device = device

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit a dense or sparse X to y, or to each column of a 2-D y."""
        problem = Problem(self, X, y, sample_weight)
        labels, weights = _labels(self.groups, problem.X.shape[1]), None
        if self.weights is not None:
            weights, count = reals("weights", self.weights, np.float64), labels.max() + 1
            if len(weights) != count:
                raise ValueError(f"there are {len(weights)} weights for {count} groups")
            weights = weights[labels]
        problem.fit_each_target(problem.model(1.0, groups=labels, penalty_weights=weights))
        return self

    def predict(self, X: Any) -> Any:
        """Give Xβ + b."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=["csr", "csc", "coo"], reset=False)
        return X @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
