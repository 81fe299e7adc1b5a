"""Regression with an intercept: cross-validation, and one fit to a sparse design."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import celer
import numpy as np
import skglm
from scipy import sparse
from sklearn import linear_model, model_selection
from threadpoolctl import threadpool_limits

from contest import Array, Job
from library import Library
from options import Options
from ours import Ours
from sensing_peers import tolerances

FOLDS = 5
ALPHAS = 50
SMALLEST_ALPHA = 1e-3
TRUE_FEATURES = 50
ALLOWED_GAP = 1e-6
# Of any alpha's held-out error, and of the last fit's duality gap.
ALLOWED_MISS = 1e-2
REFERENCE_TOLERANCE = 1e-6
PATH_TOLERANCES = [10 ** (-step / 2) for step in range(2, 17)]
# The rows, the columns, and the entries of a sparse design's row.
DESIGNS = {"wide": (500, 5000, None), "tall": (20000, 500, None), "sparse": (5000, 20000, 50)}


@dataclass
class Table:
    """A design, stored by columns, and its target."""

    design: Any
    target: Array

    def alphas(self) -> Array:
        """From the least that leaves out every feature."""
        pulls = self.design.T @ (self.target - self.target.mean()) / len(self.target)
        return np.asarray(np.abs(pulls).max() * np.geomspace(1, SMALLEST_ALPHA, ALPHAS))

    def duality_gap(self, alpha: float, coefficients: Array) -> float:
        """Relative to the objective, with the best intercept."""
        penalty, residuals = alpha * len(self.target), self.target - self.design @ coefficients
        residuals -= residuals.mean()
        primal = residuals @ residuals / 2 + penalty * np.abs(coefficients).sum()
        feasible = residuals / max(np.abs(self.design.T @ residuals).max() / penalty, 1)
        return float(1 - feasible @ (self.target - feasible / 2) / primal)

    def given(self) -> dict[str, object]:
        """As our program takes it."""
        shared = {"rows": len(self.target), "measured": self.target}
        if not sparse.issparse(self.design):
            return shared | {"matrix": np.ascontiguousarray(self.design)}
        cells = self.design.tocoo()
        pairs = np.column_stack([cells.row, cells.col]).astype(np.uint32)
        return shared | {"columns": cells.shape[1], "pairs": pairs, "weights": cells.data}


def table(options: Options, kind: str) -> Table:
    """Dense features follow their neighbours, and sparse ones are counts, as of words."""
    random = np.random.default_rng(options.seed)
    rows, columns, row_entries = DESIGNS[kind]
    rows, columns = round(rows * options.sensing), round(columns * options.sensing)
    if row_entries is None:
        design = np.asfortranarray(random.normal(size=(rows, columns)))
        for column in range(1, columns):
            design[:, column] = 0.5 * design[:, column - 1] + 0.75**0.5 * design[:, column]
        among = columns
    else:
        words = (columns * random.random(rows * row_entries) ** 3).astype(np.int32)
        texts = np.repeat(np.arange(rows, dtype=np.int32), row_entries)
        design = sparse.csc_matrix((np.ones(len(words)), (texts, words)), (rows, columns))
        among = columns // 20
    truth = np.zeros(columns)
    truth[random.choice(among, TRUE_FEATURES, replace=False)] = random.normal(size=TRUE_FEATURES)
    clean = design @ truth
    return Table(design, 3 + clean + random.normal(0, clean.std() / 3, rows))


def by_folds(solver: Callable[..., Any], data: Table, tolerance: float) -> Array:
    """Warm paths for a library whose own cross-validation is missing or does not start."""
    alphas, errors = data.alphas(), np.zeros(ALPHAS)
    for kept, held in model_selection.KFold(FOLDS).split(data.target):
        design, held_design = data.design[kept], data.design[held]
        design = design if sparse.issparse(design) else np.asfortranarray(design)
        model = solver(tol=tolerance, warm_start=True)
        for place, alpha in enumerate(alphas):
            model.set_params(alpha=alpha).fit(design, data.target[kept])
            missed = data.target[held] - held_design @ model.coef_ - model.intercept_
            errors[place] += np.square(missed).mean() / FOLDS
    last = solver(alpha=alphas[errors.argmin()], tol=tolerance).fit(data.design, data.target)
    return np.concatenate([errors, last.coef_])


def cross_validation(options: Options, kind: str) -> Job:
    """An answer is each alpha's held-out error, and then the best alpha's coefficients."""
    data = table(options, kind)
    given = data.given() | {"folds": FOLDS, "alphas": ALPHAS}
    ours = Ours(options.program, "cross-validation", given, settings=PATH_TOLERANCES)
    reference = ours.answer_at(REFERENCE_TOLERANCE)[:ALPHAS]

    def miss(found: Array) -> float:
        errors, coefficients = found[:ALPHAS], found[ALPHAS:]
        gap = data.duality_gap(data.alphas()[errors.argmin()], coefficients)
        return max(gap, float(np.abs(errors / reference - 1).max()))

    def scikit_learn(data: Table, tolerance: float) -> Array:
        model = linear_model.LassoCV(
            alphas=ALPHAS, cv=FOLDS, tol=tolerance, max_iter=100_000, n_jobs=options.threads
        )
        # Its folds already take a thread each.
        with threadpool_limits(1):
            model.fit(data.design, data.target)
        return np.concatenate([model.mse_path_.mean(axis=1), model.coef_])

    runs: dict[str, Callable[[Table, float], Array]] = {
        "scikit-learn": scikit_learn,
        "celer": partial(by_folds, celer.Lasso),
        "skglm": partial(by_folds, skglm.Lasso),
    }
    peers = [Library(name, lambda: data, runs[name], settings=PATH_TOLERANCES) for name in runs]
    return Job([ours, *peers], ALLOWED_MISS, miss)


def sparse_lasso(options: Options, divisor: int) -> Job:
    """One fit, at the greatest useful alpha over `divisor`."""
    data, settings = table(options, "sparse"), tolerances(ALLOWED_GAP)
    alpha = data.alphas()[0] / divisor
    ours = Ours(options.program, "regression", data.given() | {"penalty": alpha}, settings=settings)

    def fit(solver: Callable[..., Any], data: Table, tolerance: float) -> Any:
        return solver(alpha=alpha, tol=tolerance).fit(data.design, data.target).coef_

    solvers = {"scikit-learn": linear_model.Lasso, "celer": celer.Lasso, "skglm": skglm.Lasso}
    peers = [
        Library(name, lambda: data, partial(fit, solver), settings=settings)
        for name, solver in solvers.items()
    ]
    return Job([ours, *peers], ALLOWED_GAP, partial(data.duality_gap, alpha))


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    for kind in DESIGNS:
        yield f"regression/cv-{kind}", partial(cross_validation, options, kind)
    for divisor in (20, 200):
        yield f"regression/sparse-{divisor}", partial(sparse_lasso, options, divisor)
