"""The command line."""

import argparse
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Options:
    """What `parse` describes."""

    filters: list[re.Pattern[str]]
    peers: re.Pattern[str]
    slow: bool
    gap: Path | None
    names_only: bool
    threads: int
    turns: int
    seed: int
    scale: int
    grid: int
    dense: int
    sensing: float
    graph: list[Path]
    program: Path
    inputs: Path


def pattern(text: str) -> re.Pattern[str]:
    """A regular expression that ignores case."""
    try:
        return re.compile(text, re.IGNORECASE)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"`{text}`: {error}") from error


def at_least(least: float, kind: type[int] | type[float] = int) -> Callable[[str], float]:
    """A parser of numbers with a lower limit."""

    def number(text: str) -> float:
        if not kind(text) >= least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return kind(text)

    return number


def existing(text: str) -> Path:
    """A path that exists."""
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).resolve()


def parse() -> Options:
    """Reads the command line."""
    parser = argparse.ArgumentParser(
        prog="cargo xtask bench",
        description="Time sparsewarp's CPU path and its peers in turn, and check their answers.",
        epilog="Example: cargo xtask bench 'grid/(bfs|sssp)' --grid 500 --gap ../gapbs",
    )
    add = parser.add_argument
    add("filters", nargs="*", type=pattern, metavar="FILTER", help="regular expression on jobs")
    add("--list", action="store_true", dest="names_only", help="only name the jobs")
    add("--peers", type=pattern, default="", help="regular expression on peers' names")
    add("--slow", action="store_true", help="add the peers that are never the fastest")
    add("--gap", type=existing, metavar="FOLDER", help="the GAP suite's programs, already built")
    add("--threads", type=at_least(1), default=os.cpu_count() or 1, help="default: all")
    add("--turns", type=at_least(1), default=5, help="turns that each contender takes (5)")
    add("--seed", type=at_least(0), default=1, help="for every input (1)")
    add("--scale", type=at_least(4), default=20, help="the Kronecker graph's scale (20)")
    add("--grid", type=at_least(4), default=1000, help="the grid's side (1000)")
    add("--dense", type=at_least(2), default=2048, help="vertices for Floyd-Warshall (2048)")
    add("--sensing", type=at_least(0.1, float), default=1, help="scales sensing inputs' sides (1)")
    add(
        "--graph",
        type=existing,
        action="append",
        default=[],
        metavar="FILE",
        help="add an edge list between blanks, taken as undirected and given seeded weights",
    )
    add("--program", type=existing, required=True, help=argparse.SUPPRESS)
    add("--inputs", type=Path, required=True, help=argparse.SUPPRESS)
    return Options(**vars(parser.parse_intermixed_args()))
