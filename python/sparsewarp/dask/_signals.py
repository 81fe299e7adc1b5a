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


def _joined(parts: list[Recovery]) -> Recovery:
    def each(name: str) -> Any:
        values = [getattr(part, name) for part in parts]
        if all(value is None for value in values):
            return None
        unknown = (np.full(len(part.stops), np.nan) for part in parts)
        known = [b if a is None else a for a, b in zip(values, unknown, strict=True)]
        return np.concatenate(known, axis=-1)

    return Recovery(
        iterations=max(part.iterations for part in parts),
        residual=max(part.residual for part in parts),
        stop=worst(part.stop for part in parts),
        **{name: each(name) for name in ("signal", "stops", "residuals", "gap", "lam", "noise")},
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
