"""Every sensing job, against the truth or an independent answer."""

import dataclasses
import pickle
from functools import partial

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.linear_model import Lasso, LassoCV

import sparsewarp as sw

A, X, Y = sw.generate.sparse_problem(32, 64, 3)
SOLVERS = {
    "htp": partial(sw.htp, sparsity=3),
    "iht": partial(sw.iht, sparsity=3),
    "omp": partial(sw.omp, sparsity=3),
    "amp": sw.amp,
    "vamp": sw.vamp,
    "lasso": partial(sw.lasso, ratio=1e-4, tolerance=1e-2),
    "basis_pursuit": sw.basis_pursuit,
}
STEPS = np.kron([[0.0, 2], [1, 1]], np.ones((6, 5)))
LEFT, RIGHT, ENTRIES = sw.generate.low_rank_problem(40, 30, 2, 700)
KSPACE, MAPS, IMAGE = sw.generate.scan_problem(48, 40, 4, 2)


def error(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_signal_and_a_batch_are_recovered(name, dtype):
    reports = []
    found = SOLVERS[name](A.astype(dtype), Y, progress=reports.append)
    assert (found.signal.dtype, found.converged) == (dtype, True)
    assert_allclose(found.signal, X, atol=1e-3)
    assert reports[-1].step > 0
    batch = SOLVERS[name](A.astype(dtype), np.outer(Y, [1, 0, -2]))
    assert_allclose(batch.signal, np.outer(X, [1, 0, -2]), atol=2e-3)
    assert batch.stops.shape == batch.residuals.shape == (3,)
    for count in 0, 1:
        assert SOLVERS[name](A, np.outer(Y, np.ones(count))).signal.shape == (64, count)


@pytest.mark.parametrize("name", SOLVERS)
def test_the_simulator_recovers_it_too(name):
    launches = sw.activity("sim").launches
    assert_allclose(SOLVERS[name](A, Y, device="sim", tolerance=1e-4).signal, X, atol=1e-2)
    assert sw.activity("sim").launches > launches


@pytest.mark.parametrize("name", [name for name in SOLVERS if name != "vamp"])
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_signals_are_recovered(name, dtype):
    matrix = (A + 1j * sw.generate.gaussian_matrix(32, 64, seed=5)).astype(dtype)
    signals = np.outer(X, [1j, 0.6 - 0.8j])
    found = SOLVERS[name](matrix, matrix @ signals)
    assert found.signal.dtype == dtype
    assert_allclose(found.signal, signals, atol=2e-3)


def test_lasso_its_path_and_its_options():
    def expected(lam, **options):
        return Lasso(lam / len(Y), fit_intercept=False, tol=1e-12, **options).fit(A, Y).coef_

    path = sw.lasso_path(A, Y, ratio=0.01, points=4)
    assert_allclose(path.lam, np.abs(A.T @ Y).max() * np.geomspace(1, 0.01, 4))
    assert_allclose(path.signal.T, [expected(lam) for lam in path.lam], atol=1e-5)
    found = sw.lasso(A, Y, 0.1, nonnegative=True)
    assert_allclose(found.signal, expected(0.1, positive=True), atol=1e-5)
    assert found.lam == 0.1
    assert found.gap <= 1e-8
    cold = sw.lasso(A, Y, 0.1, working_sets=False)
    warm = sw.lasso(A, Y, 0.1, working_sets=False, start=cold.signal)
    assert warm.iterations < cold.iterations / 2


def test_bounds_on_the_noise_are_kept():
    noisy = Y + 0.01 * sw.generate.random_signs(32)
    bound = np.linalg.norm(noisy - Y)
    assert np.count_nonzero(sw.omp(A, noisy, noise=bound).signal) == 3
    misfit = np.linalg.norm(noisy - A @ sw.basis_pursuit(A, noisy, noise=bound).signal)
    assert misfit == pytest.approx(bound)
    assert 0.005 < sw.vamp(A, noisy).noise < 0.02


def test_stopping_short_warns_the_caller_and_diverging_raises():
    with pytest.warns(sw.ConvergenceWarning, match="iht did not converge") as caught:
        found = sw.iht(A, np.c_[0 * Y, Y], 3, max_iterations=2)
    assert caught[0].filename == __file__
    assert (found.stop, found.iterations) == ("iteration_limit", 2)
    assert found.stops.tolist() == ["converged", "iteration_limit"]
    with pytest.raises(sw.DivergenceError, match="in column 1 of the batch, IHT diverged"):
        sw.iht(A, np.c_[0 * Y, Y], 3, step=50)


def test_total_variation(device):
    found = sw.tv_denoise(np.array([[0, 0, 4, 4]] * 3).T, 1, device=device)
    assert_allclose(found.signal.T, [[0.5, 0.5, 3.5, 3.5]] * 3, atol=1e-2)
    sensor = sw.operators.Subsampled.fourier((12, 10), sw.generate.radial_positions((12, 10), 6))
    y = sensor @ STEPS.ravel()
    assert error(sw.tv_recover(sensor, y, (12, 10), device=device).signal, STEPS) < 1e-2
    batch = sw.tv_recover(sensor, np.c_[y, -y], (12, 10), lam=0.01)
    assert error(batch.signal, np.dstack([STEPS, -STEPS])) < 1e-2


def test_thresholds_and_steps(device):
    x = np.array([[3, -0.5], [-2, np.nan]], np.float32).T
    assert_equal(sw.soft_threshold(x, 1, device=device), [[2, -1], [0, np.nan]])
    assert_equal(sw.hard_threshold(x, 2, device=device), [[3, 0], [0, np.nan]])
    assert sw.soft_threshold(x, 1).dtype == np.float32
    assert sw.soft_threshold(3, 1, device=device) == 2
    assert_allclose(sw.soft_threshold([3 + 4j], 1, device=device), [2.4 + 3.2j])
    assert_array_equal(sw.keep_largest([1, -3j, 2], 2, device=device), [0, -3j, 2])
    assert_allclose(sw.steps.correlate(A, Y, device=device), A.T @ Y)
    assert_array_equal(sw.steps.iht_step(X, X, 2, device=device), 3 * X)
    assert_array_equal(sw.steps.amp_onsager([1, 2], [4, 8], 0.5, device=device), [3, 6])
    assert_array_equal(sw.steps.svt_threshold([3, 1], 2, device=device), [1, 0])
    assert_array_equal(sw.steps.tv_grad([1, 4, 2], device=device), [3, -2, 0])


def test_regression():
    design, y = A[:, :10], A[:, :2] @ [3, -2] + Y / 5 + 7
    found, expected = sw.regress(design, y, alphas=8), LassoCV(alphas=8, tol=1e-12).fit(design, y)
    assert_allclose(found.fold_errors, expected.mse_path_, rtol=1e-3)
    assert_allclose([found.alpha, found.intercept], [expected.alpha_, expected.intercept_], 1e-6)
    assert_allclose(found.path()[found.alphas == found.alpha][0], expected.coef_, atol=1e-3)
    shuffled = sw.regress(design, y, alphas=8, seed=1)
    assert not np.allclose(shuffled.fold_errors, found.fold_errors)

    scales = design.std(axis=0)
    scaled = sw.regress(design, y, 0.1, standardize=True)
    assert_allclose(
        scaled.coefficients * scales, Lasso(0.1, tol=1e-12).fit(design / scales, y).coef_, atol=1e-5
    )
    assert scaled.path().shape == (0, 10)
    grouped = sw.regress(design, y, 0.02, groups=list("abcacccccb"))
    assert np.flatnonzero(grouped.coefficients).tolist() == [0, 1, 3, 9]


def test_completion_takes_any_form_of_the_entries():
    rows, columns, values = ENTRIES
    holes = np.full((40, 30), np.nan)
    holes[rows, columns] = values
    masked = np.ma.array(np.nan_to_num(holes), mask=np.isnan(holes))
    sparse = scipy.sparse.csc_array((values, (rows, columns)))
    for observed in ENTRIES, holes, holes.astype(np.float32), masked, sparse:
        found = sw.complete(observed, rank=2)
        assert error(found.to_numpy(), LEFT @ RIGHT.T) < 1e-3
    assert_allclose(found.predict([[1], [5]], [2, 3]), found.to_numpy()[[[1], [5]], [2, 3]])
    assert sw.complete(ENTRIES, shape=(42, 30), rank=2).unobserved_rows.tolist() == [40, 41]
    assert sw.complete(ENTRIES, cross_validate=True).held_out_error < 0.1
    assert sw.complete(ENTRIES, lam=1e3).rank == 0


def test_robust_pca():
    spikes = 50 * sw.generate.sparse_signal(1200, 20).reshape(40, 30)
    found = sw.robust_pca(np.asfortranarray(LEFT @ RIGHT.T + spikes))
    assert error(found.low_rank.to_numpy(), LEFT @ RIGHT.T) < 1e-3
    assert error(found.sparse, spikes) < 1e-3
    assert found.lam == pytest.approx(40**-0.5)


@pytest.mark.parametrize("prior", ["wavelet", "tv", "l2"])
def test_a_prior_beats_zero_filling(prior):
    plain = sw.mri.reconstruct(KSPACE, MAPS, prior="none")
    found = sw.mri.reconstruct(KSPACE.astype(np.complex64), MAPS, prior=prior)
    assert found.image.dtype == np.complex64
    assert error(found.image, IMAGE) < 0.8 * error(plain.image, IMAGE)


def test_estimated_maps_slices_and_volumes():
    maps, one = sw.mri.espirit(KSPACE), sw.mri.reconstruct(KSPACE)
    assert maps.calibration == (24, 24)
    assert np.abs(np.sum(maps.values.conj() * MAPS, axis=0))[abs(IMAGE) > 0.1].mean() > 0.99
    assert error(abs(one.image), abs(IMAGE)) < 0.2
    assert_array_equal(sw.mri.reconstruct(KSPACE, maps).image, one.image)

    slices = np.stack([KSPACE, 2 * KSPACE, 3 * KSPACE])
    stack = sw.mri.reconstruct(slices)
    assert error(abs(stack.image[1]), 2 * abs(IMAGE)) < 0.2
    readout = np.fft.fft(np.fft.ifftshift(slices, 0), axis=0, norm="ortho")
    volume = np.fft.fftshift(readout, 0).swapaxes(0, 1)
    maps = sw.mri.espirit(volume, volume=True).values
    assert maps.shape == volume.shape
    assert error(abs(sw.mri.reconstruct(volume, maps, volume=True).image), abs(stack.image)) < 1e-3


def test_maps_of_another_scan_are_noticed():
    with pytest.warns(sw.InputWarning, match="explains little"):
        sw.mri.reconstruct(KSPACE, MAPS * np.reshape([1, -1, 1, -1], (4, 1, 1)))


def test_the_generators():
    assert_allclose(A @ X, Y, atol=1e-14)
    assert np.linalg.cond(sw.generate.conditioned_matrix(5, 9, 100)) == pytest.approx(100)
    assert sw.generate.gaussian_matrix(100, 20, mean=5).mean() == pytest.approx(0.5, abs=0.01)
    assert_allclose((LEFT @ RIGHT.T)[ENTRIES[:2]], ENTRIES[2])
    assert len(set(sw.generate.random_positions(10, 7))) == 7
    assert_array_equal(sw.generate.random_signs(50, 1), sw.generate.random_signs(50, 1))


@pytest.mark.parametrize(
    "job",
    [
        lambda: sw.lasso(A, np.c_[Y, Y], 0.1),
        lambda: sw.regress(A, Y, alphas=3),
        lambda: sw.robust_pca(LEFT @ RIGHT.T),
        lambda: sw.mri.espirit(KSPACE),
        lambda: sw.mri.reconstruct(KSPACE, MAPS),
        lambda: sw.phase_transition(0.3),
    ],
)
def test_results_pickle(job):
    found = job()
    stored = pickle.dumps(found)
    assert_equal(dataclasses.asdict(pickle.loads(stored)), dataclasses.asdict(found))
    assert b"_sensing" not in stored


@pytest.mark.parametrize(
    ("action", "kind", "complaint"),
    [
        (lambda: sw.htp(A, X, 3), ValueError, r"shape \(64,\), but the matrix has 32 rows"),
        (lambda: sw.htp(A, [Y, Y], 3), ValueError, "a column for each signal"),
        (lambda: sw.htp(A, Y * np.inf, 3), ValueError, "inf at position 0"),
        (lambda: sw.htp(A, Y, 65), ValueError, "sparsity is 65"),
        (lambda: sw.htp(A, Y, 2.5), TypeError, "`sparsity`"),
        (lambda: sw.htp(A, Y, 3, tolerance="tight"), TypeError, "`tolerance`"),
        (lambda: sw.omp(A, Y), TypeError, "`sparsity` or a `noise`"),
        (lambda: sw.lasso(A, Y), TypeError, "`lam` and `ratio`"),
        (lambda: sw.lasso(A, Y, -1), ValueError, "lambda is -1"),
        (lambda: sw.lasso(A, Y, 1, start=Y), ValueError, "start"),
        (lambda: sw.lasso_path(A, Y, points=10**9), MemoryError, "limit"),
        (lambda: sw.vamp(A, 1j * Y), TypeError, "vamp needs a real"),
        (lambda: sw.tv_recover(A, Y, (5, 5)), ValueError, "64"),
        (lambda: sw.tv_recover(A, Y, ()), ValueError, "shape"),
        (lambda: sw.tv_denoise(np.ones((2, 2, 3)), 1), ValueError, "1-D or 2-D"),
        (lambda: sw.regress(sw.operators.Basis.dct(32), Y), TypeError, "sparse matrix"),
        (lambda: sw.regress(A, Y, folds=[([0, 1], [32])]), ValueError, "`folds` has 32"),
        (lambda: sw.complete(([0], [1, 2], [3])), ValueError, "1 rows, 2 columns"),
        (lambda: sw.complete(ENTRIES, shape=(5, 30)), ValueError, "`rows` has 39"),
        (lambda: sw.robust_pca(scipy.sparse.eye_array(3)), TypeError, "toarray"),
        (lambda: sw.mri.reconstruct(KSPACE, MAPS[0]), ValueError, "`maps` has the shape"),
        (lambda: sw.mri.reconstruct(KSPACE, MAPS, prior="l1"), ValueError, "'wavelet'"),
        (lambda: sw.mri.reconstruct(KSPACE, prior="none", lam=1), ValueError, "no effect"),
        (lambda: sw.generate.gaussian_matrix(10**6, 10**6), MemoryError, "GB"),
    ],
)
def test_refusals(action, kind, complaint):
    with pytest.raises(kind, match=complaint):
        action()
