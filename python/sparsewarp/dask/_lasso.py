"""LASSO on rows that do not fit one machine, by working sets.

A round finds every column's correlation with the residual, and adds the strongest to those in use.
Their Gram matrix stands for all the rows, so the client can solve for those columns exactly.
"""

import math

import dask.array as da
import numpy as np
from distributed import Client
from numpy.typing import ArrayLike

from .._arguments import whole
from .._progress import Listener
from .._results import Stop, checked
from .._sensing import convex
from .._sensing.recovery import Recovery
from ._cluster import Cluster, Device
from ._notes import with_notes
from ._rows import Columns, Doubles, Residual, Rows

# A working set grows by at most so many columns, or to twice those in use.
_GROWTH = 100
# The Gram matrix then takes 0.8 GB, and minutes to factor.
_MOST_COLUMNS = 10_000


def _working_set(x: Doubles, pulls: Doubles, lam: float) -> Columns:
    support, wanting = np.flatnonzero(x), np.flatnonzero((pulls > lam) & (x == 0))
    room = min(max(_GROWTH, len(support)), _MOST_COLUMNS - len(support))
    if len(wanting) and not room:
        raise MemoryError(f"the solution needs more than {_MOST_COLUMNS} nonzeros: raise `lam`")
    return np.union1d(support, wanting[np.argsort(-pulls[wanting], kind="stable")[:room]])


def _factor(gram: Doubles) -> Doubles:
    """A B whose BᵀB this is. Scaling first keeps the digits of short columns."""
    lengths = np.sqrt(gram.diagonal())
    values, vectors = np.linalg.eigh(gram / lengths / lengths[:, np.newaxis])
    is_kept = values > np.finfo(float).eps * values[-1]
    return np.asarray((vectors[:, is_kept] * np.sqrt(values[is_kept])).T * lengths)


def _gap(residual: Residual, peak: float, lam: float, objective: float) -> float:
    """The residual, shrunk until no correlation exceeds λ, bounds the objective from below."""
    if not residual.square:
        return float(objective > 0)
    shrink = min(max(residual.overlap / residual.square, 0), lam / peak if peak else math.inf)
    bound = shrink * (residual.overlap - shrink * residual.square / 2)
    return float(np.clip(1 - bound / objective, 0, 1))


def lasso(
    A: da.Array,
    y: ArrayLike,
    lam: float | None = None,
    *,
    ratio: float | None = None,
    nonnegative: bool = False,
    tolerance: float = 1e-8,
    max_iterations: int = 100,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> Recovery:
    """Solve `sparsewarp.lasso` for a real Dask array whose chunks are NumPy's or SciPy's.

    `y` is one signal, as a Dask or a NumPy array. It computes in float64, and the solution may have
    up to 10,000 nonzeros. An iteration is a round, in which the workers read their rows three
    times; a few are usually enough.
    """
    limit = whole("max_iterations", max_iterations, least=1)
    # The smallest problem has the options checked before any data is read.
    with_notes(
        convex.lasso, [[1]], [1], lam, ratio=ratio, nonnegative=nonnegative, tolerance=tolerance
    )

    def pulls_of(residual: Residual) -> Doubles:
        return np.maximum(residual.correlations, 0) if nonnegative else abs(residual.correlations)

    with Cluster(client, progress) as cluster:
        rows = Rows(cluster, device, A, y)
        x = np.zeros(rows.width)
        at_zero = residual = rows.residual(x)
        if lam is None:
            lam = float(ratio or 0) * float(pulls_of(at_zero).max())
        least_objective = least_gap = math.inf
        for done in range(limit + 1):
            pulls, objective = pulls_of(residual), residual.square / 2 + lam * abs(x).sum()
            gap = _gap(residual, pulls.max(), lam, objective)
            cluster.report(done, None, gap)
            has_improved = objective < least_objective or gap < least_gap
            has_stalled = not has_improved or not (x.any() or pulls.max() > lam)
            if gap <= tolerance or has_stalled or done == limit:
                break
            least_objective, least_gap = min(least_objective, objective), min(least_gap, gap)
            columns = _working_set(x, pulls, lam)
            factor = _factor(rows.gram(columns))
            options = {"nonnegative": nonnegative, "tolerance": tolerance / 10, "device": "cpu"}
            found, _ = with_notes(
                convex.lasso, factor[:, :-1], factor[:, -1], lam, start=x[columns], **options
            )
            x[columns] = found.signal
            residual = rows.residual(x)
    short: Stop = "stalled" if has_stalled else "iteration_limit"
    stop: Stop = "converged" if gap <= tolerance else short
    misfit = math.sqrt(residual.square / (at_zero.square or 1))
    solved = Recovery(
        signal=x,
        iterations=done,
        residual=misfit,
        stop=stop,
        stops=np.array([stop]),
        residuals=np.array([misfit]),
        gap=gap,
        lam=lam,
        noise=None,
    )
    return checked("lasso", solved)
