"""Reading a matrix from a .npy file, against NumPy."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from contest import Array, Job
from library import Library
from options import Options
from ours import Ours

# Each is 48 MB.
SHAPES = {"f32": (2000, 6000), "f64": (1500, 4000)}
# The columns' lengths may be summed in another order.
ALLOWED_DIFFERENCE = 1e-6


def matrix_file(options: Options, precision: str, order: str) -> Path:
    """A kept file of Gaussian values. It gets its name only once it is whole."""
    rows, columns = (round(side * options.sensing) for side in SHAPES[precision])
    path = options.inputs / f"matrix-{rows}x{columns}-{precision}-{order}-{options.seed}.npy"
    if not path.exists():
        values = np.random.default_rng(options.seed).standard_normal((rows, columns))
        dtype = np.float32 if precision == "f32" else np.float64
        options.inputs.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_stem("partial")
        np.save(unfinished, values.astype(dtype, order="C" if order == "c" else "F"))
        unfinished.rename(path)
    return path


def column_lengths(matrix: Array) -> Array:
    """The answer, which depends on every value and on which column it is in."""
    return np.asarray(np.linalg.norm(matrix.astype(np.float64), axis=0))


def load(options: Options, precision: str, order: str) -> Job:
    """NumPy only reads. We also put the values by columns, check them and measure the columns."""
    path = matrix_file(options, precision, order)
    contenders = [
        Ours(options.program, "load-matrix", {"array": path, "precision": precision}),
        Library("NumPy", lambda: path, lambda path, _: np.load(path), column_lengths),
    ]
    return Job(contenders, ALLOWED_DIFFERENCE)


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    for precision, order in product(SHAPES, ("c", "fortran")):
        yield f"npy/load-{precision}-{order}", partial(load, options, precision, order)
