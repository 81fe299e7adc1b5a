"""Batches of signals, slices of scans, and LASSO on a Dask array."""

import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import sparsewarp as sw
import sparsewarp.dask as swd


def batch(signals=5):
    A = sw.generate.gaussian_matrix(30, 60)
    return A, np.column_stack([A[:, j] - 2 * A[:, 3 * j + 1] for j in range(signals)])


def scan():
    """Slices of unlike brightness, and an empty one."""
    kspace, maps, _ = sw.generate.scan_problem(32, 32, coils=2, acceleration=1.3)
    return np.stack([kspace, 0 * kspace, 5 * kspace]), np.stack([maps, maps, 2 * maps])


def regression(rows=300, columns=400):
    """Its solutions need several working sets, and its columns have unlike lengths."""
    random = np.random.default_rng(0)
    A = random.normal(size=(rows, columns)) * (random.random((rows, columns)) < 0.3)
    A *= random.uniform(0.5, 2, columns)
    return A, A[:, :130].sum(axis=1) + random.normal(size=rows)


def check_lasso(found, A, y, **options):
    expected = sw.lasso(A, y, tolerance=1e-12, **options)
    assert found.converged
    assert found.gap <= 1e-8
    assert (found.lam, found.residual) == pytest.approx((expected.lam, expected.residual))
    assert_allclose(found.signal, expected.signal, atol=1e-6)


@pytest.mark.parametrize(
    ("solver", "options"), [(sw.htp, {"sparsity": 2}), (sw.lasso, {"ratio": 0.1})]
)
def test_signals_are_those_of_one_process(solver, options, received):
    A, y = batch()
    found, expected = swd.recover(solver, A, y, **options), solver(A, y, **options)
    assert_allclose(found.signal, expected.signal, atol=1e-6)
    assert_array_equal(found.stops, expected.stops)
    assert found.lam == pytest.approx(expected.lam)
    assert max(map(len, received())) == 1


def test_a_batch_warns_and_fails_on_the_client():
    A, y = batch(3)
    with pytest.warns(sw.ConvergenceWarning, match="iht did not converge"):
        swd.recover(sw.iht, A, y, sparsity=2, max_iterations=1)
    y[4, 2] = np.nan
    with pytest.raises(ValueError, match=r"y\[:, 2:3\]"):
        swd.recover(sw.iht, A, y, sparsity=2)


@pytest.mark.parametrize(("prior", "has_maps"), [("wavelet", True), ("l2", True), ("tv", False)])
def test_slices_are_those_of_one_process(prior, has_maps):
    given = scan()[: 1 + has_maps]
    found, expected = swd.reconstruct(*given, prior=prior), sw.mri.reconstruct(*given, prior=prior)
    assert (found.lam, found.residual) == pytest.approx((expected.lam, expected.residual))
    assert (found.iterations, found.stop) == (expected.iterations, expected.stop)
    assert_allclose(found.image, expected.image, atol=1e-8)


def test_a_scan_warns_and_fails_on_the_client():
    kspace, maps = scan()
    with pytest.warns(sw.InputWarning, match="explains little"):
        swd.reconstruct(kspace, maps, lam=1e6)
    with pytest.raises(ValueError, match="all zeros"):
        swd.reconstruct(0 * kspace, maps)
    with pytest.raises(ValueError, match="must be 4-D"):
        swd.reconstruct(kspace[0])
    maps[2, 0, 0, 0] = np.inf
    with pytest.raises(ValueError, match="slice 2 of `maps`"):
        swd.reconstruct(kspace, maps)


def test_lasso_survives_a_kill(kill_at):
    A, y = regression()
    found = swd.lasso(da.from_array(A, chunks=(50, 200)), y, ratio=0.05, progress=kill_at(1))
    assert found.iterations > 1
    check_lasso(found, A, y, ratio=0.05)


def test_lasso_of_sparse_chunks():
    A, y = regression(60, 200)
    chunks = da.from_array(A, chunks=(25, -1)).map_blocks(scipy.sparse.csr_matrix)
    found = swd.lasso(chunks, da.from_array(y, chunks=40), 20, nonnegative=True, device="sim")
    check_lasso(found, A, y, lam=20, nonnegative=True)


def test_rows_stay_on_their_workers(received):
    A = da.random.default_rng(0).normal(size=(6000, 40), chunks=(1000, -1)).persist()
    y, steps = A[:, :3].sum(axis=1), []
    found = swd.lasso(A, y, ratio=0.5, progress=lambda _: steps.append(received()))
    assert found.signal.nonzero()[0].tolist() == [0, 1, 2]
    moved = [size for worker in steps[1] for _, size in worker]
    # At most a Gram matrix and a vector of correlations from each block.
    assert sum(moved) <= 6 * 8 * (4**2 + 42)


def test_lasso_at_its_extremes():
    identity = da.eye(3, chunks=2)
    assert swd.lasso(identity, [0, 0, 0], ratio=0.5).signal.tolist() == [0, 0, 0]
    assert swd.lasso(identity, [3, 1, -2], 3).iterations == 0
    A, y = regression()
    with pytest.warns(sw.ConvergenceWarning, match="iteration limit after 1"):
        swd.lasso(da.from_array(A), y, ratio=0.05, max_iterations=1)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"A": np.eye(3)}, TypeError, "must be a Dask array"),
        ({"A": da.eye(3) * 1j}, TypeError, "real numbers"),
        ({"A": da.from_array([[1], [1], [np.nan]], chunks=2)}, ValueError, r"in A\[2:3\]"),
        ({"y": [1, 2]}, ValueError, "2 values, but `A` has 3 rows"),
        ({"y": [1, 2, np.inf]}, ValueError, "inf at row 2"),
        ({"lam": 0}, ValueError, "above 0"),
        ({"ratio": 0.1}, TypeError, "not both"),
    ],
)
def test_bad_lasso(change, error, message):
    with pytest.raises(error, match=message):
        swd.lasso(**{"A": da.eye(3, chunks=2), "y": [1, 2, 3], "lam": 1} | change)
