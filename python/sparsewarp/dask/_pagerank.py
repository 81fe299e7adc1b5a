"""PageRank of a table of edges. The workers pass each other ranks, and the client only sums."""

import math
from collections.abc import Hashable
from functools import partial
from typing import NamedTuple, get_args

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, Future
from numpy.typing import NDArray

from .._arguments import whole
from .._graphs.graph import Duplicates
from .._progress import Listener
from .._results import Iterated, Stop, checked
from ._blocks import Grid, Product
from ._cluster import Cluster, Device
from ._edges import edge_table

Doubles = NDArray[np.float64]

# Only rounding can hold the residual up for so many iterations.
_STALL_ITERATIONS = 24
# A rank divided by an outgoing weight within this factor of 1 keeps all its digits.
_WEIGHT_RANGE = 1e290


class Strip(NamedTuple):
    divisors: Doubles
    """Each vertex's outgoing weight, or 1. It *sends* its rank divided by this."""
    is_dangling: NDArray[np.bool_]


def _strip(ids: pd.Series, outgoing: list[Product]) -> Strip:
    weights = np.zeros(len(ids)) + sum(outgoing)
    divisors = np.where(weights > 0, weights, 1.0)
    if np.any(is_extreme := (divisors < 1 / _WEIGHT_RANGE) | (divisors > _WEIGHT_RANGE)):
        [vertex], total = ids[is_extreme].head(1), divisors[is_extreme][0]
        raise ValueError(f"the weights from {vertex!r} add up to {total:g}: rescale the weights")
    return Strip(divisors, weights == 0)


def _send(strip: Strip, pulled: list[Product], damping: float, teleported: float) -> Doubles:
    return (damping * sum(pulled) + teleported) / strip.divisors


def _totals(strip: Strip, sent: Doubles, before: Doubles) -> tuple[float, float]:
    """How much the ranks changed, and the rank that has no edge to follow."""
    return np.sum(np.abs(sent - before) * strip.divisors), np.sum(sent[strip.is_dangling])


def _scores(strip: Strip, sent: Doubles, ids: pd.Series) -> pd.Series:
    return pd.Series(sent * strip.divisors, pd.Index(ids, name="vertex"), name="score")


class Iteration:
    def __init__(self, grid: Grid, damping: float) -> None:
        self.grid, self.damping, cluster = grid, damping, grid.cluster
        outgoing = grid.outgoing()
        self.places = cluster.beside(grid.ids)
        self.strips = cluster.map(_strip, self.places, grid.ids, outgoing)
        self.count = sum(cluster.gather(cluster.map(len, self.places, grid.ids)))
        # Nothing has been pulled, and all the rank teleports.
        self._advance([[] for _ in self.strips], 1.0, None)

    def step(self) -> float:
        """Run one iteration, and give its residual."""
        self.places, pulled = self.grid.pull(self.sent)
        return self._advance(pulled, 1 - self.damping + self.damping * self.dangling, self.sent)

    def _advance(
        self, pulled: list[list[Future]], teleporting: float, before: list[Future] | None
    ) -> float:
        cluster = self.grid.cluster
        send = partial(_send, damping=self.damping, teleported=teleporting / max(self.count, 1))
        self.sent: list[Future] = cluster.map(send, self.places, self.strips, pulled)
        totals = cluster.map(_totals, self.places, self.strips, self.sent, before or self.sent)
        changes, dangling = zip(*cluster.gather(totals), strict=True)
        self.dangling: float = math.fsum(dangling)
        return math.fsum(changes)

    def scores(self) -> pd.Series:
        cluster = self.grid.cluster
        strips = cluster.map(_scores, self.places, self.strips, self.sent, self.grid.ids)
        return pd.concat(cluster.gather(strips)).sort_index()


def _iterate(iteration: Iteration, tolerance: float, limit: int, is_fixed: bool) -> Iterated:
    least, least_at = math.inf, 0
    for done in range(1, limit + 1):
        residual = iteration.step()
        iteration.grid.cluster.report(done, limit if is_fixed else None, residual)
        if residual < least:
            least, least_at = residual, done
        if not is_fixed and (residual <= tolerance or done - least_at >= _STALL_ITERATIONS):
            break
    short: Stop = "iteration_limit" if done == limit else "stalled"
    stop: Stop = "converged" if residual <= tolerance else short
    return Iterated(iterations=done, residual=residual, stop=stop)


def pagerank(
    edges: dd.DataFrame,
    source: Hashable = "source",
    target: Hashable = "target",
    weight: Hashable | None = None,
    directed: bool = True,
    *,
    damping: float = 0.85,
    duplicates: Duplicates = "min",
    tolerance: float = 1e-10,
    max_iterations: int = 10_000,
    iterations: int | None = None,
    strips: int | None = None,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> pd.Series:
    """Rank the vertices of a table of edges that need not fit one machine.

    The scores come by ascending id, with `iterations`, `residual` and `stop` in their `attrs`.
    The ids are all integers or all strings. Other options are those of `Graph.from_pandas` and
    `sparsewarp.pagerank`, and any weights are used.

    Parameters
    ----------
    strips
        Split the vertices into so many sets, and the edges into the square of that. More make
        smaller tasks, but move more bytes. The default gives each worker about four blocks.
    """
    if not 0 <= damping < 1:
        raise ValueError(f"the damping is {damping}, but must be at least 0 and below 1")
    if not tolerance >= 0:
        raise ValueError(f"the tolerance is {tolerance}, but must be 0 or more")
    if duplicates not in get_args(Duplicates):
        raise ValueError(f"`duplicates` is {duplicates!r}, but must be 'min', 'max' or 'sum'")
    limit, is_fixed = whole("max_iterations", max_iterations, least=1), iterations is not None
    if iterations is not None:
        limit = whole("iterations", iterations, least=1)
    table = edge_table(edges, source, target, weight)
    with Cluster(client, progress) as cluster:
        side = math.ceil(math.sqrt(cluster.parts)) if strips is None else strips
        grid = Grid.of(
            cluster, device, table, directed, duplicates, whole("strips", side, least=1, bits=9)
        )
        iteration = Iteration(grid, damping)
        ending = _iterate(iteration, tolerance, limit, is_fixed)
        scores = iteration.scores()
    scores.attrs.update(vars(checked("pagerank", ending, is_fixed=is_fixed)))
    return scores
