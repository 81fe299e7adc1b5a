"""A batch of signals, split among the workers. Every worker holds the whole matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from distributed import Client
from numpy.typing import ArrayLike

from .._progress import Listener
from .._results import checked
from .._sensing.arguments import Numbers, numbers
from .._sensing.operator import Operator, OperatorLike, as_operator
from .._sensing.recovery import Recovery, worst
from ._cluster import Cluster, Device, device_here
from ._notes import with_notes

Solver = Callable[..., Recovery]


def _solve(A: Operator, part: tuple[int, Numbers], solver: Solver, device: Device) -> Recovery:
    first, y = part
    try:
        found, _ = with_notes(solver, A, y, device=device_here(device))
    except (ValueError, ArithmeticError) as error:
        error.add_note(f"This worker's batch was y[:, {first}:{first + y.shape[1]}].")
        raise
    return found


def _side_by_side(parts: list[Recovery], name: str) -> Any:
    """A field that has a value for each signal. A part without it gives NaN, unless all are so."""
    if all(getattr(part, name) is None for part in parts):
        return None
    values = [
        np.full(len(part.stops), np.nan) if getattr(part, name) is None else getattr(part, name)
        for part in parts
    ]
    return np.concatenate(values, axis=-1)


def _joined(parts: list[Recovery]) -> Recovery:
    per_signal = "signal", "stops", "residuals", "gap", "lam", "noise"
    return Recovery(
        iterations=max(part.iterations for part in parts),
        residual=max(part.residual for part in parts),
        stop=worst(part.stop for part in parts),
        **{name: _side_by_side(parts, name) for name in per_signal},
    )


def recover(
    solver: Solver,
    A: OperatorLike,
    y: ArrayLike,
    *,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
    **options: Any,
) -> Recovery:
    """Give ``solver(A, y, **options)``, with the columns of `y` shared among the workers.

    `solver` is `sparsewarp.htp`, `sparsewarp.lasso`, or another that takes a batch.
    """
    if not callable(solver):
        raise TypeError(f"`solver` is {solver!r}, but must be a function such as sparsewarp.htp")
    operator, batch = as_operator(A), numbers("y", y, 2)
    with Cluster(client, progress) as cluster:
        parts = [(part.start, batch[:, part]) for part in cluster.stretches(batch.shape[1])]
        solve = partial(solver, **options)
        found = _joined(list(cluster.split(_solve, operator, parts, solver=solve, device=device)))
    return checked(getattr(solver, "__name__", "recover"), found)
