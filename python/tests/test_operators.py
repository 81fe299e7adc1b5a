"""What can be a matrix, and our operators against NumPy's and SciPy's."""

import gc
import pickle
import threading
import tracemalloc

import numpy as np
import pytest
import scipy.fft
import scipy.signal
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.sparse.linalg import LinearOperator, aslinearoperator, lsqr

import sparsewarp as sw
from sparsewarp.operators import Basis, Composed, Convolution, Fourier, Matrix, Subsampled

A, X, Y = sw.generate.sparse_problem(24, 48, 3)
PICTURE = np.random.default_rng(0).normal(size=(6, 8))
KERNEL = np.arange(6.0).reshape(3, 2)
SIGNS = sw.generate.random_signs(48)
MASK = PICTURE > 0


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), offset=1).reshape(array.shape)


def widely_indexed(array):
    matrix = scipy.sparse.csc_array(array)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


FORMS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "read-only": read_only,
    "unaligned": unaligned,
    "big-endian": lambda array: array.astype(">f8"),
    "objects": lambda array: array.astype(object),
    "lists": np.ndarray.tolist,
    "csr": scipy.sparse.csr_matrix,
    "csc": scipy.sparse.csc_array,
    "coo": scipy.sparse.coo_array,
    "lil": scipy.sparse.lil_array,
    "64-bit": widely_indexed,
    "scipy": aslinearoperator,
    "ours": Matrix,
    "ours in scipy": lambda array: Matrix(array).to_scipy(),
    "composed": lambda array: np.eye(len(array)) @ Matrix(array),
}

OPERATORS = {
    "dense": (Matrix(A), A @ PICTURE.ravel()),
    "sparse": (Matrix(scipy.sparse.csr_array(A)), A @ PICTURE.ravel()),
    "complex": (Matrix(A + 1j * A[::-1]), (A + 1j * A[::-1]) @ PICTURE.ravel()),
    "dct": (
        Subsampled.dct((6, 8), MASK, SIGNS),
        scipy.fft.dctn(PICTURE * SIGNS.reshape(6, 8), norm="ortho")[MASK],
    ),
    "real fourier": (
        Subsampled.fourier((6, 8), [1]),
        2**0.5 * np.fft.fft2(PICTURE, norm="ortho")[0, 1:2].copy().view(float),
    ),
    "fourier": (
        Fourier((6, 8), MASK, centred=True),
        np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(PICTURE), norm="ortho"))[MASK],
    ),
    "cosines": (Basis.dct((6, 8)), scipy.fft.idctn(PICTURE, norm="ortho").ravel()),
    "shifted": (
        Basis.daubechies((6, 8), 2, 1, shift=(1, 3)),
        np.roll(
            (Basis.daubechies((6, 8), 2, 1) @ PICTURE.ravel()).reshape(6, 8), (1, 3), (0, 1)
        ).ravel(),
    ),
    "blur": (Convolution((6, 8), KERNEL), scipy.signal.convolve(PICTURE, KERNEL, "same").ravel()),
    "composed": (
        Fourier(48) @ Basis.dct(48),
        np.fft.fft(scipy.fft.idct(PICTURE.ravel(), norm="ortho"), norm="ortho"),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_a_matrix_gives_the_signal(form):
    assert_allclose(sw.htp(FORMS[form](A), np.repeat(Y, 2)[::2], 3).signal, X, atol=1e-8)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_matrix_is_not_copied_and_sets_the_precision(order, dtype):
    values = np.ones((500, 400), dtype, order)
    tracemalloc.start()
    matrix = Matrix(values)
    assert (matrix @ np.ones(400)).dtype == dtype
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 10
    values[0, 0] = 3
    del values
    gc.collect()
    assert sw.measure(matrix, np.ones(400), device="cpu")[0] == 402


@pytest.mark.parametrize("name", OPERATORS)
def test_products_adjoints_and_pickles(name, device):
    operator, expected = OPERATORS[name]
    operator, x = pickle.loads(pickle.dumps(operator)), PICTURE.ravel()
    assert operator.shape == (len(expected), 48)
    assert operator.dtype == expected.dtype
    assert_allclose(sw.measure(operator, x, device=device), expected, atol=1e-12)
    back = sw.back_project(operator, np.c_[expected, 1j * expected], device=device)
    assert_allclose(x @ back, np.vdot(expected, expected) * np.array([1, 1j]), atol=1e-12)


def test_a_transform_follows_the_precision_of_its_vector():
    haar = Basis.haar(48)
    assert (haar @ X.astype(np.float32)).dtype == np.float32
    assert (haar @ X.astype(np.complex64)).dtype == np.complex64
    assert (haar @ X.astype(int)).dtype == np.float64
    assert (Composed(A.astype(np.float32), haar) @ X).dtype == np.float32
    assert (Composed(A.astype(np.float32), np.eye(48)) @ X).dtype == np.float64


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_matrix_keeps_its_upload(form):
    matrix, uploads = Matrix(form(A)), []
    for operator in matrix, matrix, matrix @ Basis.haar(48):
        before = sw.activity("sim").bytes_uploaded
        sw.measure(operator, X, device="sim")
        uploads.append(sw.activity("sim").bytes_uploaded - before)
    assert max(uploads[1:]) < A.nbytes / 4 < A.nbytes < uploads[0]


def test_a_vector_on_the_left_gives_a_vector():
    for matrix, vector in (A, Y), (A * (1 + 2j), Y * (3 - 1j)):
        assert_allclose(vector @ Matrix(matrix), vector @ matrix)


def test_scipy_takes_our_operators():
    shortest = np.linalg.pinv(A) @ Y
    for operator in Matrix(A), Matrix(A).to_scipy("cpu"):
        assert_allclose(lsqr(operator, Y, atol=1e-12, btol=1e-12)[0], shortest, atol=1e-8)
        assert_allclose(aslinearoperator(operator).H @ np.eye(24), A.T)
    assert_allclose(scipy.sparse.eye_array(24) @ Matrix(A) @ X, Y)


@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array, aslinearoperator])
def test_complex_matrices_and_signals(form):
    for matrix in A, A + 1j * A[::-1, ::-1]:
        found = sw.omp(form(matrix), matrix @ (X * (1 - 2j)), 3)
        assert_allclose(found.signal, X * (1 - 2j), atol=1e-8)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_an_exception_from_an_operator_comes_through_and_ends_the_job(error):
    calls = []

    def forward(x):
        calls.append(x)
        if len(calls) == 5:
            raise error
        return A @ x

    with pytest.raises(type(error)) as raised:
        sw.lasso(LinearOperator(A.shape, forward, A.T.dot, dtype=float), np.c_[Y, Y, Y], 0.01)
    assert raised.value is error
    assert len(calls) == 5


def test_an_operator_is_called_by_one_thread_and_may_give_its_norms():
    class Mine:
        shape, column_norms, threads, calls = A.shape, np.linalg.norm(A, axis=0), set(), 0

        def matvec(self, x):
            self.threads.add(threading.get_ident())
            return sw.measure(A, x)

        def rmatvec(self, y):
            self.calls += 1
            return A.T @ y

    mine = Mine()
    assert_allclose(sw.omp(mine, np.outer(Y, range(8)), 3).signal, np.outer(X, range(8)), atol=1e-8)
    assert len(mine.threads) == 1
    mine.calls = 0
    sw.omp(mine, Y, 1)
    assert mine.calls < len(A)


def faulty(forward):
    return type("Faulty", (), {"shape": A.shape, "matvec": forward, "rmatvec": A.T.dot})()


def with_bad_index():
    matrix = scipy.sparse.csr_array(np.eye(2))
    matrix.indices[1] = 7
    return matrix


@pytest.mark.parametrize(
    ("action", "error", "complaint"),
    [
        (lambda: Matrix([1, 2]), ValueError, "must be 2-D"),
        (lambda: Matrix(np.empty((0, 3))), ValueError, "empty"),
        (lambda: Matrix(Matrix(A)), TypeError, "is an operator"),
        (lambda: Matrix([["a"]]), TypeError, "must hold numbers"),
        (lambda: Matrix([[1, 2], [np.nan, 3]]), ValueError, "NaN at row 1, column 0"),
        (lambda: Matrix(scipy.sparse.csr_array([[1j, np.inf]])), ValueError, "row 0, column 1"),
        (lambda: Matrix(np.ma.masked_equal([[1, 2]], 2)), ValueError, "masked"),
        (lambda: Matrix(with_bad_index()), ValueError, "row 1 has column 7"),
        (lambda: Matrix(A) @ PICTURE, ValueError, "ravel"),
        (lambda: Matrix(A) @ Matrix(A), ValueError, "takes 48 values, but the inner gives 24"),
        (lambda: Matrix(A) @ np.c_[X, X * np.nan], ValueError, "column 1 of the batch"),
        (lambda: Subsampled.dct(8, [-1]), ValueError, "from 0 to 7"),
        (lambda: Subsampled.dct((6, 8), MASK.T), ValueError, "shape"),
        (lambda: Basis.daubechies(8, 3), ValueError, "moments"),
        (lambda: Basis(), TypeError, "haar, daubechies, dct"),
        (lambda: sw.measure(faulty(lambda _, x: x), X), ValueError, "48 values instead of 24"),
        (lambda: sw.measure(faulty(lambda _, x: 1j * Y), X), TypeError, "A.dtype"),
        (lambda: sw.measure(aslinearoperator(A), X, device="sim"), sw.DeviceError, "CPU"),
        (lambda: sw.htp(LinearOperator(A.shape, A.dot), Y, 3), NotImplementedError, "rmatvec"),
    ],
)
def test_refusals(action, error, complaint):
    with pytest.raises(error, match=complaint):
        action()


def test_ctrl_c_ends_the_calls_to_an_operator_and_a_child_of_fork_can_solve(python):
    code = """
        import os, signal, time
        import sparsewarp as sw
        A, x, y = sw.generate.sparse_problem(400, 800, 3)

        class Slow:
            shape, calls, matvec = A.shape, 0, A.dot

            def rmatvec(self, y):
                self.calls += 1
                if self.calls == 3:
                    os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.2)
                return y @ A

        slow, matrix = Slow(), sw.operators.Matrix(A)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            sw.lasso(slow, y, 0.1)
        except KeyboardInterrupt:
            time.sleep(0.3)
            calls = slow.calls
            time.sleep(0.5)
            print(slow.calls == calls, flush=True)
        if child := os.fork():
            os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        signal.alarm(100)
        print(abs(sw.vamp(matrix, y).signal - x).max() < 1e-6)
    """
    assert python(code) == "True\nTrue\n"
