"""Orthogonal matching pursuit, with scikit-learn's choice of features."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import linear_model
from sklearn.utils.validation import check_array, validate_data

from .._sensing.greedy import omp
from .._sensing.operator import Matrix, back_project


def _centred(values: NDArray[Any]) -> tuple[NDArray[Any], Any]:
    """Also the means. The first row goes first, so that a constant column becomes exactly 0."""
    moved = values - values[0]
    rest = moved.mean(axis=0)
    moved -= rest
    return moved, values[0] + rest


class OrthogonalMatchingPursuit(linear_model.OrthogonalMatchingPursuit):
    """`sklearn.linear_model.OrthogonalMatchingPursuit`, on a `device`. `precompute` has no effect.

    As in scikit-learn, a feature of a greater scale is chosen sooner. With standardised features
    the whole fit is `sparsewarp.omp`; with others only the passes over X run on the device.
    """

    def __init__(
        self,
        *,
        n_nonzero_coefs: int | None = None,
        tol: float | None = None,
        fit_intercept: bool = True,
        precompute: bool | str = "auto",
        device: str = "auto",
    ) -> None:
        super().__init__(
            n_nonzero_coefs=n_nonzero_coefs,
            tol=tol,
            fit_intercept=fit_intercept,
            precompute=precompute,
        )
        self.device = device

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a dense X to y, or to each column of a 2-D y."""
        self._validate_params()
        X, y = validate_data(
            self, X, y, multi_output=True, y_numeric=True, dtype=[np.float64, np.float32]
        )
        y, features = check_array(y, dtype=X.dtype, ensure_2d=False, input_name="y"), X.shape[1]
        most = self.n_nonzero_coefs or max(features // 10, 1)
        self.n_nonzero_coefs_ = most if self.tol is None else None
        if self.tol is None and most > features:
            raise ValueError("The number of atoms cannot be more than the number of features")

        if self.fit_intercept:
            (X, X_mean), (y, y_mean) = _centred(X), _centred(y)
        found = self._coefficients(X, y.reshape(len(y), -1))
        each = 0 if len(found) == 1 else slice(None)
        self.coef_, self.n_iter_ = found[each], np.count_nonzero(found, axis=1)[each].tolist()
        self.intercept_ = y_mean - self.coef_ @ X_mean if self.fit_intercept else 0.0
        return self

    def _coefficients(self, X: NDArray[Any], targets: NDArray[Any]) -> NDArray[Any]:
        """A row for each target."""
        design, most = Matrix(X), min(*X.shape, self.n_nonzero_coefs_ or len(X))
        squares = np.einsum("ij,ij->j", X, X)
        least = (1 - np.finfo(X.dtype).eps ** 0.75) * squares.max()
        is_standardised = np.all((squares == 0) | (squares >= least))
        # scikit-learn takes one feature even for a target that is within `tol` already.
        if is_standardised and np.all(np.sum(targets**2, axis=0) > (self.tol or 0)):
            noise = None if self.tol is None else self.tol**0.5
            return omp(design, targets, most, noise=noise, device=self.device).signal.T
        return np.array([self._pursue_unscaled(X, design, y, most) for y in targets.T])

    def _pursue_unscaled(
        self, X: NDArray[Any], design: Matrix, y: NDArray[Any], most: int
    ) -> NDArray[Any]:
        """`omp` would let the features compete at one length. This fits by Gram-Schmidt."""
        chosen: list[int] = []
        basis, residual = np.empty((0, len(y))), y.astype(np.float64)
        rounding = 16 * np.finfo(X.dtype).eps
        while len(chosen) < most and np.linalg.norm(residual) > rounding * np.linalg.norm(y):
            feature = int(np.abs(back_project(design, residual, device=self.device)).argmax())
            column = new = X[:, feature].astype(np.float64)
            for _ in range(2):  # Once leaves too much of a nearly dependent column.
                new = new - (basis @ new) @ basis
            if (length := np.linalg.norm(new)) <= rounding * np.linalg.norm(column):
                break
            chosen.append(feature)
            basis = np.vstack([basis, new / length])
            residual -= (basis[-1] @ residual) * basis[-1]
            if self.tol is not None and residual @ residual <= self.tol:
                break
        coefficients = np.zeros(X.shape[1], X.dtype)
        coefficients[chosen] = np.linalg.solve(np.triu(basis @ X[:, chosen]), basis @ y)
        return coefficients
