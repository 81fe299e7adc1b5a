"""The LASSO and the elastic net, at the alpha that cross-validation chooses."""

import numbers
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config, linear_model
from sklearn.model_selection import check_cv
from sklearn.utils import column_or_1d
from sklearn.utils.metadata_routing import process_routing

from .._sensing.regression import Search
from ._fitting import Problem


class _CrossValidated:
    alphas: Any
    cv: Any
    eps: float

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Choose alpha, and fit all rows with it. `params` are routed to the splitter."""
        problem = Problem(self, X, y, sample_weight)
        if problem.y.ndim == 2 and problem.y.shape[1] > 1:
            raise ValueError(f"For multi-task outputs, use MultiTask{type(self).__name__}")
        problem.y = column_or_1d(problem.y, warn=True)
        splits = check_cv(self.cv).split(
            problem.X, problem.y, **self._routed(sample_weight, params)
        )
        search = Search.of(len(problem.y), splits, self.alphas, self.eps)

        models = [problem.model(ratio) for ratio in np.atleast_1d(getattr(self, "l1_ratio", 1.0))]
        fits = [problem.fit(problem.y, search, model) for model in models]
        errors = np.array([found.fold_errors for found in fits])
        best = int(errors.mean(axis=2).min(axis=1).argmin())

        problem.record(models[best], [fits[best]])
        self.alpha_, self.mse_path_ = np.float64(fits[best].alpha), errors.squeeze()
        has_own_grids = len(fits) > 1 and isinstance(self.alphas, numbers.Integral)
        self.alphas_ = (
            np.array([found.alphas for found in fits]) if has_own_grids else fits[0].alphas
        )
        if hasattr(self, "l1_ratio"):
            self.l1_ratio_ = np.float64(models[best].l1_ratio)
        return self

    def _routed(self, sample_weight: Any, params: dict[str, Any]) -> Any:
        if get_config()["enable_metadata_routing"]:
            return process_routing(
                self, "fit", sample_weight=sample_weight, **params
            ).splitter.split
        if params:
            raise ValueError(
                f"fit takes {', '.join(params)} only after "
                "sklearn.set_config(enable_metadata_routing=True)"
            )
        return {}


class ElasticNetCV(_CrossValidated, linear_model.ElasticNetCV):
    """`sklearn.linear_model.ElasticNetCV`, solved by `sparsewarp.regress` on a `device`.

    What is said of `ElasticNet` holds. All folds share each pass over X and all of sparsewarp's
    threads, so `n_jobs` and `verbose` have no effect, and `n_iter_` counts the whole search.
    """

    def __init__(
        self,
        *,
        l1_ratio: float | ArrayLike = 0.5,
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        cv: Any = None,
        copy_X: bool = True,
        verbose: int = 0,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        device: str = "auto",
    ) -> None:
        super().__init__(
            l1_ratio=l1_ratio,
            eps=eps,
            alphas=alphas,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            tol=tol,
            cv=cv,
            copy_X=copy_X,
            verbose=verbose,
            n_jobs=n_jobs,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
        self.device = device


class LassoCV(_CrossValidated, linear_model.LassoCV):
    """`sklearn.linear_model.LassoCV`, on a `device`: `ElasticNetCV` with an `l1_ratio` of 1."""

    def __init__(
        self,
        *,
        eps: float = 1e-3,
        alphas: int | ArrayLike = 100,
        fit_intercept: bool = True,
        precompute: Any = "auto",
        max_iter: int = 1000,
        tol: float = 1e-4,
        copy_X: bool = True,
        cv: Any = None,
        verbose: int = False,
        n_jobs: int | None = None,
        positive: bool = False,
        random_state: Any = None,
        selection: str = "cyclic",
        device: str = "auto",
    ) -> None:
        super().__init__(
            eps=eps,
            alphas=alphas,
            fit_intercept=fit_intercept,
            precompute=precompute,
            max_iter=max_iter,
            tol=tol,
            copy_X=copy_X,
            cv=cv,
            verbose=verbose,
            n_jobs=n_jobs,
            positive=positive,
            random_state=random_state,
            selection=selection,
        )
        self.device = device
