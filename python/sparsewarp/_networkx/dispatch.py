"""Which calls the back end takes.

A function declares, by NetworkX's names, only the parameters that it honours. A call that changes
any other from its default is declined, so a parameter that NetworkX adds later is never ignored.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

import networkx as nx

from .converted import Degenerate, is_converted

Arguments = Mapping[str, Any]
Condition = Callable[[Arguments], str | None]
"""Gives the reason to decline a call, if there is one."""
Function = TypeVar("Function", bound=Callable[..., Any])

NETWORKX = tuple(map(int, re.findall(r"\d+", nx.__version__)[:2]))
OLDEST_NETWORKX = (3, 6)
FEWEST_NODES = 100
LARGE = 5000
"""With fewer nodes and edges, one pass of NetworkX's ends before a conversion and a job could."""


class Faster(Enum):
    """When a function beats NetworkX's."""

    UNLESS_TINY = auto()
    IF_LARGE = auto()
    ONCE_CONVERTED = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Algorithm:
    function: Callable[..., Any]
    conditions: tuple[Condition, ...]
    faster: Faster
    narrowed_by: tuple[str, ...]

    @cached_property
    def dispatcher(self) -> Any:
        """NetworkX's function of this name."""
        return nx.utils.backends._registered_algorithms[self.function.__name__]

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.dispatcher.orig_func)

    @cached_property
    def honoured(self) -> frozenset[str]:
        return frozenset(inspect.signature(self.function).parameters)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = self.bind(args, kwargs)
        graph = arguments["G"] = arguments["G"].current()
        try:
            if not graph.original and "networkx" in self.dispatcher.backends:
                raise Degenerate
            honoured = self.honoured & arguments.keys()
            return self.function(**{name: arguments[name] for name in honoured})
        except Degenerate:
            pass
        return self.leave_to_networkx({**arguments, "G": graph.original})

    def leave_to_networkx(self, arguments: Arguments) -> Any:
        return self.dispatcher.orig_func(**arguments)

    def bind(self, args: Sequence[Any], kwargs: Arguments) -> dict[str, Any]:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments

    def reason_to_decline(self, args: Sequence[Any], kwargs: Arguments) -> str | None:
        if NETWORKX < OLDEST_NETWORKX:
            return "it needs NetworkX {}.{} or later".format(*OLDEST_NETWORKX)
        try:
            arguments = self.bind(args, kwargs)
        except TypeError as error:
            return str(error)
        if not keeps_its_own_edges(arguments["G"]):
            return "the graph's class redefines its neighbours"
        for name, value in arguments.items():
            if name not in self.honoured and not same(
                value, self.signature.parameters[name].default
            ):
                return f"`{name}` is not supported"
            if name in ("weight", "distance") and callable(value):
                return f"`{name}` is a function"
            if isinstance(value, Iterator):
                return f"`{name}` is an iterator, which NetworkX could not read after us"
        return next(filter(None, (condition(arguments) for condition in self.conditions)), None)

    def reason_to_be_slower(self, args: Sequence[Any], kwargs: Arguments) -> str | None:
        arguments = self.bind(args, kwargs)
        graph = arguments["G"]
        if self.faster is Faster.NEVER:
            return "NetworkX does this with little work"
        if any(arguments[n] is not None for n in self.narrowed_by):
            return "NetworkX may need only a small part of the graph"
        if len(graph) < FEWEST_NODES or not (self.faster is Faster.UNLESS_TINY or is_large(graph)):
            return "the graph is small"
        if self.faster is Faster.ONCE_CONVERTED and not is_converted(graph):
            return "converting the graph takes as long as NetworkX's answer"
        return None


ALGORITHMS: dict[str, Algorithm] = {}


def algorithm(
    *conditions: Condition, faster: Faster = Faster.IF_LARGE, narrowed_by: tuple[str, ...] = ()
) -> Callable[[Function], Function]:
    """Registers NetworkX's function of the same name.

    ``narrowed_by`` names the parameters with which NetworkX looks at only a part of the graph.
    """

    def register(function: Function) -> Function:
        ALGORITHMS[function.__name__] = Algorithm(function, conditions, faster, narrowed_by)
        return function

    return register


def undirected(arguments: Arguments) -> str | None:
    return "the graph is directed" if arguments["G"].is_directed() else None


def simple(arguments: Arguments) -> str | None:
    return "the graph is a multigraph" if arguments["G"].is_multigraph() else None


def is_large(graph: Any) -> bool:
    return len(graph) >= LARGE or bool(len(graph) + graph.number_of_edges() >= LARGE)


def same(value: object, default: object) -> bool:
    return value is default or (isinstance(value, int | float | str) and value == default)


def keeps_its_own_edges(graph: object) -> bool:
    """Whether the stored adjacency is the graph; a subclass may stand for its complement."""
    kind: Any = type(graph)
    return (
        issubclass(kind, nx.Graph)
        and kind.__getitem__ is nx.Graph.__getitem__
        and kind.neighbors in (nx.Graph.neighbors, nx.DiGraph.neighbors)
    )
