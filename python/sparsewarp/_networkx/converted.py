"""A NetworkX graph with what has been made of it, and the one way to run a job on that."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import networkx as nx
import numpy as np
from numpy.typing import NDArray

import sparsewarp as sw

from .. import _native
from .._graphs.arcs import Arcs, Floats
from .._results import WARNS

Node = Hashable
Weight = Hashable | None
Indices = NDArray[np.integer[Any]]
Result = TypeVar("Result")

WHOLE_FLOATS = 2.0**53


class Degenerate(Exception):
    """The input is wrong or trivial, so NetworkX gives its own error or answer."""


@dataclass(frozen=True, eq=False)
class Edges(Arcs):
    """Arcs, with the graphs that jobs take."""

    multigraph: bool = False

    @cached_property
    def graph(self) -> sw.Graph:
        """Parallel edges merge into the lightest."""
        return sw.Graph(self.build("min"))

    @cached_property
    def summed(self) -> sw.Graph:
        """Parallel edges add up, so a job must use the weights even if the edges have none."""
        return sw.Graph(self.build("sum")) if self.multigraph else self.graph

    @cached_property
    def undirected(self) -> sw.Graph:
        if not self.directed:
            return self.graph
        return graph_of(self.vertex_count, self.tails, self.heads, directed=False)

    @cached_property
    def lengths(self) -> Floats:
        return np.ones(len(self.heads)) if self.weights is None else self.weights

    @cached_property
    def has_negative_weight(self) -> bool:
        return self.weights is not None and bool((self.weights < 0).any())

    @cached_property
    def has_self_loop(self) -> bool:
        return bool((self.tails == self.heads).any())

    @cached_property
    def adds_as_python_does(self) -> bool:
        if self.numbers == "whole":
            return self.weights is None or bool(np.abs(self.weights).sum() < WHOLE_FLOATS)
        return self.numbers == "float"

    def python_numbers(self, sums: Floats) -> list[Any]:
        """Finite sums of weights, as ints if the weights were."""
        numbers: list[Any] = (sums.astype(np.int64) if self.numbers == "whole" else sums).tolist()
        return numbers


class Converted:
    """What NetworkX caches for us. It lists the edges when a function first needs them."""

    __networkx_backend__ = "sparsewarp"

    def __init__(self, original: Any) -> None:
        self.original = original
        self.listed: dict[tuple[Weight, bool], Edges] = {}

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        # The cache is pickled and copied with its graph.
        return Converted, (self.original,)

    def current(self) -> "Converted":
        """A view keeps nothing, because NetworkX does not tell it when its graph changes."""
        return Converted(self.original) if hasattr(self.original, "_graph") else self

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def nodes(self) -> NDArray[np.object_]:
        return np.fromiter(self.original, dtype=object, count=len(self.original))

    @cached_property
    def positions(self) -> dict[Node, int]:
        return dict(zip(self.nodes.tolist(), range(len(self)), strict=True))

    def position(self, node: Node) -> int:
        return self.positions_of([node])[0]

    def positions_of(self, nodes: Iterable[Node]) -> list[int]:
        try:
            return list(map(self.positions.__getitem__, nodes))
        except (KeyError, TypeError):
            raise Degenerate from None

    def edges(self, weight: Weight = None, reverse: bool = False) -> Edges:
        reverse = reverse and self.original.is_directed()
        if (weight, reverse) not in self.listed:
            self.listed[weight, reverse] = self.list_edges(weight, reverse)
        return self.listed[weight, reverse]

    def list_edges(self, weight: Weight, reverse: bool) -> Edges:
        for (_, reversed_too), edges in list(self.listed.items()):
            if weight is None and reversed_too == reverse:
                unweighted = edges.weights is None
                return edges if unweighted else replace(edges, weights=None, numbers="whole")
        graph = self.original.reverse(copy=False) if reverse else self.original
        try:
            edges = Edges.of(graph, self.positions, weight)
        except (TypeError, ValueError) as error:
            raise NotImplementedError(str(error)) from error
        return replace(edges, multigraph=graph.is_multigraph())

    def lengths(self, weight: Weight, reverse: bool = False, negative: bool = False) -> Edges:
        """Edges whose weights are to be added up and compared."""
        edges = self.edges(weight, reverse)
        if not edges.adds_as_python_does:
            raise NotImplementedError("floats cannot hold the sums of these weights")
        if edges.has_negative_weight and not negative:
            raise NotImplementedError("a weight is negative")
        return edges

    def at(self, positions: Indices | list[int]) -> list[Node]:
        nodes: list[Node] = self.nodes[positions].tolist()
        return nodes

    def by_node(self, values: NDArray[Any] | list[Any]) -> dict[Node, Any]:
        values = values if isinstance(values, list) else values.tolist()
        return dict(zip(self.positions, values, strict=True))

    def select(self, values: dict[Node, Any], nbunch: Any) -> Any:
        """The values of all nodes, one node or several."""
        if nbunch is None:
            return values
        if nbunch in self.original:
            return values[nbunch]
        return {node: values[node] for node in self.original.nbunch_iter(nbunch)}

    def runs(self, order: Indices, keys: NDArray[Any]) -> list[list[Node]]:
        """The nodes in this order, cut wherever their key changes."""
        nodes, keys = self.at(order), keys[order]
        cuts = [0, *(np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist(), len(nodes)]
        return [nodes[start:end] for start, end in pairwise(cuts) if start < end]

    def groups(self, labels: Indices) -> list[set[Node]]:
        """The nodes that share each label, by rising label."""
        return list(map(set, self.runs(np.argsort(labels, kind="stable"), labels)))


def is_converted(graph: Any) -> bool:
    if not nx.config.cache_converted_graphs:
        return False
    cache = getattr(graph, "__networkx_cache__", None) or {}
    return any(kept.listed for kept in cache.get("backends", {}).get("sparsewarp", {}).values())


def run(job: Callable[..., Result], *args: Any, **options: Any) -> Result:
    """Runs a job on the configured device. What the job refuses is declined."""
    device = nx.config.backends.sparsewarp.device
    # Not `warnings.catch_warnings`, which would reach into other threads.
    before = WARNS.set(False)
    try:
        return job(*args, **options, device=device)
    except (sw.CycleError, sw.NegativeCycleError):
        raise
    except ValueError as error:
        sw.activity(device)  # A misspelt device is an error, not a reason to fall back.
        raise NotImplementedError(str(error)) from error
    finally:
        WARNS.reset(before)


def generate(items: Iterable[Result]) -> Iterator[Result]:
    """A generator of what is already known. A call can be declined only before it returns."""
    yield from items


def graph_of(
    count: int, tails: Indices, heads: Indices, weights: Floats | None = None, *, directed: bool
) -> sw.Graph:
    """A graph on the positions below ``count``. Parallel edges merge into the lightest."""
    ends = tails.astype(np.uint32, copy=False), heads.astype(np.uint32, copy=False)
    return sw.Graph(_native.Graph.from_edges(count, *ends, weights, (directed, "min", False)))
