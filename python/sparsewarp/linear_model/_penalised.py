"""The LASSO and the elastic net, at a given alpha."""

from typing import Any, Self

from sklearn import linear_model

from ._fitting import Problem


class _Penalised:
    l1_ratio: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Fit a dense or sparse X to y, or to each column of a 2-D y. X is always checked."""
        problem = Problem(self, X, y, sample_weight)
        problem.fit_each_target(problem.model(self.l1_ratio))
        return self


class ElasticNet(_Penalised, linear_model.ElasticNet):
    """`sklearn.linear_model.ElasticNet`, solved by `sparsewarp.regress` on a `device`.

    `tol` bounds the duality gap as a fraction of the objective, which is stricter than in
    scikit-learn, and `max_iter` counts working sets or a GPU's iterations. `precompute`, `copy_X`,
    `warm_start`, `selection` and `random_state` steer only scikit-learn's own solver, and have no
    effect. X is never changed.
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        l1_ratio: float = 0.5,
        fit_intercept: bool = True,
        precompute: Any = False,
        max_iter: int = 1000,
        copy_X: bool = True,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        device: str = "auto",
    ) -> None:
        super().__init__(
            alpha=alpha,
            l1_ratio=l1_ratio,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            copy_X=copy_X,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
        self.device = device


class Lasso(_Penalised, linear_model.Lasso):
    """`sklearn.linear_model.Lasso`, on a `device`. It is `ElasticNet` with an `l1_ratio` of 1."""

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        fit_intercept: bool = True,
        precompute: Any = False,
        copy_X: bool = True,
        max_iter: int = 1000,
        tol: float = 1e-4,
        warm_start: bool = False,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        device: str = "auto",
    ) -> None:
        super().__init__(
            alpha=alpha,
            fit_intercept=fit_intercept,
            precompute=precompute,
            copy_X=copy_X,
            max_iter=max_iter,
            tol=tol,
            warm_start=warm_start,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
        self.device = device
