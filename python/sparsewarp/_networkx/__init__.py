"""The NetworkX back end, which NetworkX finds by the entry point ``networkx.backends``.

A function here runs a job and puts the answer in NetworkX's form. It has two other ways out:
``NotImplementedError`` declines the call, and ``Degenerate`` lets NetworkX raise its own error.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import (  # noqa: F401  Importing an area registers its functions.
    centrality,
    clustering,
    communities,
    components,
    cores,
    dags,
    dijkstra,
    distances,
    links,
    negative,
    paths,
    ranking,
    searches,
    trees,
)
from .converted import Converted
from .dispatch import ALGORITHMS
from .known_failures import KNOWN_FAILURES


class Backend:
    """What NetworkX asks of a back end. Each algorithm is an attribute too."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        try:
            return ALGORITHMS[name]
        except KeyError:
            raise AttributeError(f"sparsewarp has no NetworkX function {name!r}") from None

    def convert_from_nx(self, graph: Any, **_attributes_to_keep: object) -> Converted:
        return Converted(graph)

    def convert_to_nx(self, result: object, **_names: object) -> object:
        return result.original if isinstance(result, Converted) else result

    def can_run(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
        return ALGORITHMS[name].reason_to_decline(args, kwargs) or True

    def should_run(self, name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool | str:
        return ALGORITHMS[name].reason_to_be_slower(args, kwargs) or True

    def on_start_tests(self, tests: Iterable[Any]) -> None:
        """Marks those of NetworkX's own tests that are expected to fail."""
        import pytest

        for test in tests:
            if reason := KNOWN_FAILURES.get(f"{test.path.name}::{test.name}"):
                test.add_marker(pytest.mark.xfail(reason=reason, strict=True))


backend = Backend()
