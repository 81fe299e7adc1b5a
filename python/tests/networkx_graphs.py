"""Small NetworkX graphs with everything that a conversion could get wrong."""

from collections.abc import Callable, Hashable
from itertools import pairwise
from random import Random
from typing import Any

import networkx as nx
import numpy as np

WEIGHTS: dict[str, Callable[[Random], Any]] = {
    "none": lambda random: None,
    "ties": lambda random: random.randint(1, 3),
    "zeros": lambda random: random.randint(0, 2),
    "some": lambda random: random.choice([None, 2, 0.5]),
    "decimals": lambda random: random.randint(1, 4) / 10,
    "floats": lambda random: random.random(),
    "numpy": lambda random: np.int64(random.randint(1, 50)),
    "negative": lambda random: random.randint(-3, 40),
}


def odd_ids(random: Random, count: int) -> list[Hashable]:
    kinds: list[Callable[[int], Hashable]] = [
        lambda i: i,
        lambda i: -i - 1,
        lambda i: f"v{i}",
        lambda i: (i, "x"),
        lambda i: frozenset({i, "y"}),
        lambda i: i + 0.5,
        lambda i: 2**70 + i,
    ]
    ids = [random.choice(kinds)(i) for i in range(count)]
    random.shuffle(ids)
    return ids


def random_graph(random: Random) -> Any:
    """Of any class, shape and kind of weight. Nodes and edges are added in no order."""
    graph = random.choice(3 * [nx.Graph, nx.DiGraph] + [nx.MultiGraph, nx.MultiDiGraph])(name="g")
    nodes = odd_ids(random, random.choice([0, 1, 2, 3, 5, 5, 8, 8, 8, 13, 13, 13, 21, 21]))
    graph.add_nodes_from(random.sample(nodes, len(nodes)), colour="red")

    shape = random.choice(["sparse", "dense", "ring", "ring", "tree", "acyclic"])
    count = len(nodes) * (3 if shape == "dense" else 1) if len(nodes) > 1 else 0
    edges = [tuple(random.sample(nodes, 2)) for _ in range(count)]
    if shape == "ring" and len(nodes) > 1:
        edges += pairwise([*nodes, nodes[0]])
    elif shape == "tree":
        edges = [(random.choice(nodes[:i]), nodes[i]) for i in range(1, len(nodes))]
    elif shape == "acyclic":
        edges += [tuple(random.sample(nodes, 2)) for _ in range(count)]
        edges = [tuple(sorted(edge, key=nodes.index)) for edge in edges]
    if random.random() < 0.25:
        edges += [(node, node) for node in nodes[:2]]
    random.shuffle(edges)

    draw = random.choice(list(WEIGHTS.values()))
    for tail, head in edges:
        weights = {name: draw(random) for name in ("weight", "cost")}
        graph.add_edge(tail, head, **{name: w for name, w in weights.items() if w is not None})
    return graph.subgraph(nodes[1:]) if random.random() < 0.1 else graph
