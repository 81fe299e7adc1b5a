"""Runs a job of the extension on a graph."""

import re
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from .. import _native
from .._errors import VertexError
from .._progress import Call, Listener, call
from .graph import Graph
from .ids import Ids

Options = ParamSpec("Options")
Found = TypeVar("Found")


def ids_of(graph: Graph) -> Ids:
    """Every job asks for these before it uses its graph, so this is where that is checked."""
    if not isinstance(graph, Graph):
        kind = f"{type(graph).__module__.partition('.')[0]}.{type(graph).__name__}"
        raise TypeError(f"`graph` is a {kind}: convert it with one of sparsewarp.Graph.from_*")
    return graph._ids


def run(
    job: Callable[Concatenate[Call, _native.Graph, Options], Found],
    graph: Graph,
    device: str,
    progress: Listener,
    *options: Options.args,
    **named_options: Options.kwargs,
) -> Found:
    ids = ids_of(graph).array
    try:
        return job(call(device, progress), graph._native, *options, **named_options)
    except VertexError as error:
        raise error._with_ids(ids.item) from None
    except ValueError as error:
        # Betweenness refuses a weight of 0 in words alone.
        if edge := re.fullmatch(r"the edge from (\d+) to (\d+) (.*)", str(error)):
            source, target = ids.item(int(edge[1])), ids.item(int(edge[2]))
            raise ValueError(f"the edge from {source!r} to {target!r} {edge[3]}") from None
        raise
