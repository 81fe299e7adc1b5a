"""Puts tasks where their data is, and keeps what they share on the workers.

All that a worker holds is the result of a task, so Dask makes it again if that worker is lost.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self, TypeAlias, TypeVar
from weakref import WeakSet

import cloudpickle
import dask
from dask.dataframe import DataFrame
from dask.delayed import Delayed
from distributed import Client, Future, Worker, futures_of, get_client, get_worker, wait

from .._progress import Listener, call
from .._sensing.arguments import is_sparse

Device: TypeAlias = str | Callable[[Worker], str]
Places: TypeAlias = Sequence[str | None]
Value = TypeVar("Value")

# Enough to even out the load, and few enough that each part can fill a GPU.
PARTS_PER_WORKER = 4
# The results that one task merges.
FAN_IN = 4


@dataclass
class Held(Generic[Value]):
    """A value with its size, which Dask cannot see in the extension, but needs to place tasks."""

    value: Value
    size: int

    def __sizeof__(self) -> int:
        return self.size


def size_as_matrix(values: Any) -> int:
    """A `Matrix` shares an array, but also has a sparse matrix by rows and by columns."""
    if is_sparse(values):
        return int(3 * (4 + values.dtype.itemsize) * values.nnz + 8 * sum(values.shape))
    return int(values.nbytes)


def _unpack(pickled: bytes) -> Held[Any]:
    return Held(cloudpickle.loads(pickled), len(pickled))


def _do_part(common: Held[Any], pickled: bytes, task: Callable[[Any, Any], Value]) -> Value:
    return task(common.value, cloudpickle.loads(pickled))


def device_here(device: Device) -> str:
    return device(get_worker()) if callable(device) else device


def merged(values: Sequence[Value], merge_each: Callable[[list[Any]], Sequence[Value]]) -> Value:
    """Merge groups of neighbours until one value is left. No task takes more than a few."""
    while len(values) > 1:
        values = merge_each([values[at : at + FAN_IN] for at in range(0, len(values), FAN_IN)])
    return values[0]


class Cluster:
    """One job's use of a client. Leaving it by an exception cancels the job's tasks."""

    def __init__(self, client: Client | None, progress: Listener = None) -> None:
        try:
            self.client = get_client() if client is None else client
        except ValueError:
            raise ValueError(
                "there is no Dask client: start one with distributed.Client(), or pass `client`"
            ) from None
        self._workers: Places = sorted(self.client.nthreads()) or [None]
        self._futures: WeakSet[Future] = WeakSet()
        _, self._report = call("cpu", progress)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is not None:
            self.client.cancel(list(self._futures))

    @property
    def parts(self) -> int:
        """How many parts work should be split into."""
        return PARTS_PER_WORKER * len(self._workers)

    def stretches(self, length: int) -> list[slice]:
        """Split a list into parts. Only an empty list has an empty one."""
        parts = max(1, min(self.parts, length))
        return [slice(length * at // parts, length * (at + 1) // parts) for at in range(parts)]

    def report(self, step: int, total: int | None, residual: float | None = None) -> None:
        if self._report is not None:
            self._report(step, total, residual)

    def evenly(self, count: int) -> Places:
        """Give each worker an equal run of so many tasks."""
        return [self._workers[at * len(self._workers) // count] for at in range(count)]

    def beside(self, futures: Sequence[Future]) -> Places:
        """Wait for the futures, and find a worker that has each."""
        wait(futures)
        holders = self.client.who_has(futures)
        return [min(holders.get(future.key, ()), default=None) for future in futures]

    def map(
        self, task: Callable[..., Any], places: Places, *columns: Sequence[Any]
    ) -> list[Future]:
        """Start a task for each row of arguments: in its place, unless that is lost or too busy."""
        rows_at = defaultdict(list)
        for row, place in enumerate(places):
            rows_at[place].append(row)
        futures: dict[int, Future] = {}
        # Dask would advise scattering a large argument, which a lost worker would take with it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1PB"}):
            for place, rows in rows_at.items():
                where = {"workers": [place], "allow_other_workers": True} if place else {}
                arguments = ([column[row] for row in rows] for column in columns)
                started = self.client.map(task, *arguments, pure=False, **where)
                futures.update(zip(rows, started, strict=True))
        self._futures.update(futures.values())
        return [futures[row] for row in range(len(places))]

    def compute(self, lazy: Sequence[Delayed]) -> list[Future]:
        futures = list(self.client.compute(lazy))
        self._futures.update(futures)
        return futures

    def partitions(self, table: DataFrame) -> list[Future]:
        futures = sorted(futures_of(self.client.persist(table)), key=lambda future: future.key)
        self._futures.update(futures)
        return futures

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        return list(self.client.gather(futures))

    def in_order(self, futures: Sequence[Future]) -> Iterator[Any]:
        """Fetch one result at a time, and report each as a step."""
        for done, future in enumerate(futures, 1):
            yield future.result()
            self.report(done, len(futures))

    def total(self, futures: Sequence[Future]) -> Any:
        """Add up results on the workers, always in the same order."""
        return merged(futures, lambda groups: self.map(sum, [None] * len(groups), groups)).result()

    def split(
        self, task: Callable[..., Value], common: object, parts: Sequence[Any], **options: Any
    ) -> Iterator[Value]:
        """Yield ``task(common, part, **options)`` for each part. Each worker gets `common` once."""
        [held] = self.map(_unpack, [None], [cloudpickle.dumps(common)])
        # An array that Dask sends may arrive misaligned, which the extension cannot read.
        pickled = [cloudpickle.dumps(part) for part in parts]
        do_part = partial(_do_part, task=partial(task, **options))
        return self.in_order(
            self.map(do_part, self.evenly(len(parts)), [held] * len(parts), pickled)
        )
