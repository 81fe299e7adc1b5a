"""Completion of noisy ratings at a known rank, against cmfrec's alternating least squares."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cmfrec
import numpy as np
from scipy import sparse

from contest import Array, Job
from library import Library
from options import Options
from ours import Ours

RANK = 10
NOISE = 0.5
ASKED = 100_000
# The rows, the columns, and the cells that are drawn. Some are drawn twice.
SIZES = {"ratings": (6000, 4000, 1_050_000), "wide": (20_000, 10_000, 2_500_000)}
ITERATIONS = [2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 30, 50]
# Times the error at which cmfrec settles.
ALLOWED_EXCESS = 1.03
# The noise's variance over a factor's, which is the best penalty for this model.
PENALTY = NOISE**2 * RANK**0.5


def completion(options: Options, size: str) -> Job:
    """Some rows and columns are far better known than others. Unknown cells judge the answer."""
    random = np.random.default_rng(options.seed)
    rows, columns = (round(side * options.sensing) for side in SIZES[size][:2])
    left, right = (random.normal(0, RANK**-0.25, (side, RANK)) for side in (rows, columns))
    count = round(SIZES[size][2] * options.sensing)
    drawn = [(side * random.random(count) ** 1.5).astype(np.int64) for side in (rows, columns)]
    places = random.permutation(np.unique(drawn[0] * columns + drawn[1]))
    cells = np.column_stack(np.divmod(places, columns)).astype(np.uint32)
    values = (left[cells[:, 0]] * right[cells[:, 1]]).sum(axis=1)
    split = min(ASKED, len(cells) // 20)
    asked, truth, known = cells[:split], values[:split], cells[split:]
    noisy = values[split:] + random.normal(0, NOISE, len(known))

    def fit(in_steps: bool, ratings: Any, iterations: float) -> Any:
        plain = dict.fromkeys(["user_bias", "item_bias", "center", "verbose"], False)
        solver = {"use_cg": in_steps, "finalize_chol": False, "precompute_for_predictions": False}
        return cmfrec.CMF(
            RANK, PENALTY, niter=int(iterations), nthreads=options.threads, **plain, **solver
        ).fit(ratings)

    def predicted(model: Any) -> Array:
        return np.asarray((model.A_[asked[:, 0]] * model.B_[asked[:, 1]]).sum(axis=1))

    def error(found: Array) -> float:
        return float(np.sqrt(np.square(found - truth).mean()))

    ratings = partial(sparse.coo_matrix, (noisy.astype(np.float32), known.T), (rows, columns))
    given = {"rows": rows, "columns": columns, "rank": RANK, "precision": "f32"}
    entries = {"pairs": known, "weights": noisy, "asked": asked}
    contenders = [
        Ours(options.program, "completion", given | entries, settings=ITERATIONS),
        Library("cmfrec, gradients", ratings, partial(fit, True), predicted, ITERATIONS),
        Library("cmfrec, Cholesky", ratings, partial(fit, False), predicted, ITERATIONS),
    ]
    settled = error(predicted(fit(False, ratings(), ITERATIONS[-1])))
    return Job(contenders, ALLOWED_EXCESS * settled, error)


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    for size in SIZES:
        yield f"completion/{size}", partial(completion, options, size)
