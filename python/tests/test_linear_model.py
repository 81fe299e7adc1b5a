"""The estimators, against scikit-learn's checks and its own answers."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from numpy.testing import assert_allclose
from sklearn import linear_model as theirs
from sklearn.datasets import load_diabetes
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator

import sparsewarp as sw
from sparsewarp import linear_model as ours

SHARED = [name for name in ours.__all__ if name != "GroupLasso"]
TIGHT = {"tol": 1e-12, "max_iter": 100_000}


def problem(rows=60, features=20, targets=()):
    """Features of unequal scales and means, of which four matter."""
    random = np.random.default_rng(1)
    X = random.normal(1, 1, (rows, features)) * random.uniform(0.3, 4, features)
    X[random.random(X.shape) < 0.3] = 0
    y = X[:, :4] @ random.normal(0, 2, (4, *targets)) + random.normal(3, 1, (rows, *targets))
    return X, y


def assert_same_fit(name, X, y, weights=None, *, device="cpu", within=1e-6, **options):
    given = {} if weights is None else {"sample_weight": weights}
    found = getattr(ours, name)(device=device, **options).fit(X, y, **given)
    expected = getattr(theirs, name)(**options).fit(X, y, **given)
    fitted = {name for name in vars(expected) if name.endswith("_")}
    assert {name for name in vars(found) if name.endswith("_")} == fitted
    for attribute in fitted:
        value, truth = getattr(found, attribute), getattr(expected, attribute)
        assert np.shape(value) == np.shape(truth), attribute
        if truth is None:
            assert value is None
        elif attribute not in ("n_iter_", "dual_gap_"):
            assert_allclose(value, truth, rtol=within, atol=within, err_msg=attribute)
    assert found.coef_.dtype == expected.coef_.dtype
    assert_allclose(found.predict(X), expected.predict(X), rtol=within, atol=100 * within)
    return found, expected


@pytest.mark.parametrize("name", ours.__all__)
def test_every_estimator_check_passes(name):
    checks = check_estimator(getattr(ours, name)(), on_skip=None, on_fail=None)
    others = {c["check_name"]: c["exception"] for c in checks if c["status"] != "passed"}
    # That one skips itself unless SciPy is put in its array API mode.
    assert set(others) <= {"check_array_api_input"}, others
    assert len(checks) > 50


@pytest.mark.parametrize("name", SHARED)
def test_the_parameters_are_those_of_scikit_learn(name):
    def parameters(module):
        listed = inspect.signature(getattr(module, name)).parameters.values()
        return [(parameter.name, parameter.kind, parameter.default) for parameter in listed]

    assert parameters(ours)[:-1] == parameters(theirs)
    assert parameters(ours)[-1][0] == "device"


@pytest.mark.parametrize("name", ["Lasso", "ElasticNet"])
@pytest.mark.parametrize("form", [np.array, np.asfortranarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"positive": True}])
def test_coefficients_equal_those_of_scikit_learn(name, form, options):
    X, y = problem()
    for weights in None, np.arange(len(y)) % 4:
        assert_same_fit(name, form(X), y, weights, alpha=0.2, **options, **TIGHT)


@pytest.mark.parametrize("targets", [1, 3])
def test_several_targets(targets):
    assert_same_fit("Lasso", *problem(targets=(targets,)), alpha=0.2, **TIGHT)
    assert_same_fit("OrthogonalMatchingPursuit", *problem(targets=(targets,)))


def test_wide_single_and_simulated_fits():
    assert_same_fit("Lasso", *problem(30, 200), alpha=0.3, **TIGHT)
    X, y = problem()
    assert_same_fit("Lasso", X.astype(np.float32), y, alpha=0.2, tol=1e-6, within=1e-3)
    launches = sw.activity("sim").launches
    assert_same_fit("ElasticNet", X, y, alpha=0.2, device="sim", within=1e-4, **TIGHT)
    assert sw.activity("sim").launches > launches


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("LassoCV", {}),
        ("LassoCV", {"cv": TimeSeriesSplit(3), "positive": True, "eps": 0.01}),
        ("LassoCV", {"cv": ShuffleSplit(4, random_state=0), "alphas": [0.1, 1, 0.01]}),
        ("ElasticNetCV", {"fit_intercept": False, "alphas": 10}),
        ("ElasticNetCV", {"l1_ratio": [0.2, 1, 0.7], "alphas": 10}),
        ("ElasticNetCV", {"l1_ratio": [0.2, 0.9], "alphas": [0.3, 0.03]}),
    ],
)
def test_cross_validation_equals_that_of_scikit_learn(name, options):
    X, y = problem()
    for weights in None, 1 + np.arange(len(y)) % 3:
        assert_same_fit(name, X, y, weights, within=1e-5, **options, **TIGHT)


def test_groups_of_rows_are_routed_to_the_splitter():
    (X, y), groups = problem(), np.arange(60) % 7
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        ours.LassoCV(cv=GroupKFold(3)).fit(X, y, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        found, expected = (
            module.LassoCV(cv=GroupKFold(3), alphas=5, **TIGHT).fit(X, y, groups=groups)
            for module in (ours, theirs)
        )
    assert_allclose(found.mse_path_, expected.mse_path_, rtol=1e-5)


@pytest.mark.parametrize("prepare", [np.array, scale])
@pytest.mark.parametrize(
    "options",
    [{}, {"n_nonzero_coefs": 9}, {"tol": 70}, {"tol": 1e9}, {"fit_intercept": False}],
)
def test_pursuit_chooses_the_features_that_scikit_learn_does(prepare, options, device):
    X, y = problem()
    found, expected = assert_same_fit(
        "OrthogonalMatchingPursuit", prepare(X), y, device=device, **options
    )
    assert found.n_iter_ == expected.n_iter_


@pytest.mark.parametrize("prepare", [np.array, scale])
def test_pursuit_leaves_out_constant_and_repeated_features(prepare):
    X, y = problem(features=5)
    padded = np.c_[prepare(X), np.full(60, 0.1), prepare(X)[:, 0]]
    found = ours.OrthogonalMatchingPursuit(n_nonzero_coefs=7).fit(padded, y)
    assert found.coef_[5] == 0
    assert_allclose(found.predict(padded), theirs.LinearRegression().fit(X, y).predict(X))
    assert not ours.OrthogonalMatchingPursuit().fit(padded[:, 5:6], y).coef_.any()


def test_the_dual_gap_bounds_the_excess_of_an_unfinished_fit():
    X, y = problem(30, 200)

    def objective(fit):
        return np.mean((y - fit.predict(X)) ** 2) / 2 + fit.alpha * np.abs(fit.coef_).sum()

    with pytest.warns(ConvergenceWarning, match="max_iter"):
        early = ours.Lasso(0.01, max_iter=1).fit(X, y)
    excess = objective(early) - objective(ours.Lasso(0.01).fit(X, y))
    assert 0 < excess <= early.dual_gap_ <= objective(early) * (1 + 1e-9)


@pytest.mark.parametrize("groups", [4, [4] * 5, np.arange(20).reshape(5, 4).tolist()])
def test_a_group_lasso_meets_its_conditions_of_optimality(groups):
    (X, y), weights, alpha = problem(), np.array([1, 2, 0, 1, 3]), 0.8
    fit = ours.GroupLasso(groups, alpha, weights=weights, tol=1e-12).fit(X, y)
    pulls = (X.T @ (y - fit.predict(X)) / len(y)).reshape(5, 4)
    blocks = fit.coef_.reshape(5, 4)
    lengths = np.linalg.norm(blocks, axis=1)
    used = lengths > 0
    assert 1 < used.sum() < 5
    balance = (alpha * weights[used] / lengths[used])[:, None] * blocks[used]
    assert_allclose(pulls[used], balance, atol=1e-5)
    assert np.all(np.linalg.norm(pulls[~used], axis=1) <= alpha * weights[~used])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"groups": 3}, "groups of 3"),
        ({"groups": [0] * 10 + [2] * 10}, "lists sizes"),
        ({"groups": [range(10), range(9, 20)]}, "feature 9 is in 2 groups"),
        ({"groups": [range(19)]}, "feature 19 is in 0 groups"),
        ({"groups": 10, "weights": [1]}, "1 weights for 2 groups"),
        ({"alpha": -1}, "alpha"),
        ({"device": "tpu"}, "tpu"),
    ],
)
def test_a_group_lasso_refuses(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        ours.GroupLasso(**options).fit(*problem())


def test_pipelines_searches_and_selectors():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    found, expected = (
        GridSearchCV(
            make_pipeline(StandardScaler(), module.Lasso(**TIGHT)), {"lasso__alpha": [0.1, 1, 10]}
        ).fit(X, y)
        for module in (ours, theirs)
    )
    assert found.best_params_ == expected.best_params_
    assert_allclose(found.cv_results_["mean_test_score"], expected.cv_results_["mean_test_score"])
    assert_allclose(pickle.loads(pickle.dumps(found)).predict(X), expected.predict(X))

    X = pd.DataFrame(scale(X), columns=X.columns)
    kept = SelectFromModel(ours.Lasso(10)).fit(X, y).get_feature_names_out()
    assert kept.tolist() == ["bmi", "bp", "s3", "s5"]


def test_the_package_imports_without_scipy_or_scikit_learn(python):
    code = """
        import sys
        sys.modules.update(sklearn=None, scipy=None)
        import sparsewarp as sw
        print(sw.measure([[2]], [3]))
        try:
            import sparsewarp.linear_model
        except ImportError as error:
            print(error)
    """
    assert python(code).startswith("[6.]\nsparsewarp.linear_model needs scikit-learn")
