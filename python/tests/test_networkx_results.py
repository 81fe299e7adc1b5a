"""Every function against NetworkX's, on random graphs and arguments: values, orders and errors."""

import math
import os
import sys
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import networkx as nx
import numpy as np
import pytest
from networkx_calls import counting
from networkx_graphs import random_graph

from sparsewarp._networkx.dispatch import ALGORITHMS

ROUNDS = int(os.environ.get("SPARSEWARP_FUZZ_ROUNDS", 120))

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")

BY_CHANCE = {
    "asyn_lpa_communities",
    "fast_label_propagation_communities",
    "leiden_communities",
    "louvain_communities",
}
KEYS_IN_ANY_ORDER = {
    "all_pairs_bellman_ford_path_length",
    "single_source_bellman_ford",
    "single_source_bellman_ford_path",
    "single_source_bellman_ford_path_length",
}
# NetworkX stops short of the limit, or ARPACK does.
NEARLY = {"eigenvector_centrality", "katz_centrality", "pagerank", "hits"}


def public(name: str) -> Any:
    """NetworkX's function as users call it, with the decorators that check its graph and seed."""
    return getattr(sys.modules[ALGORITHMS[name].dispatcher.__module__], name)


def choices(name: str, graph: Any, random: Random) -> dict[str, list[Any]]:
    """The values to try, by the name of their parameter."""
    nodes = list(graph) or ["absent"]
    one = [*random.choices(nodes, k=15), "absent"]
    several = [random.choices(nodes, k=3) for _ in range(7)] + [[], ["absent", nodes[0]]]
    labels = [random.randrange(3) for _ in graph]
    parts = [{node for node, own in zip(graph, labels, strict=True) if own == i} for i in range(3)]
    flags = "count_zeros data endpoints heuristic ignore_nan keys normalized return_seen reverse"
    limits = [None, None, 0, 1, 2, 2.5, 0.30000000000000004, -1, math.inf]
    return {
        **{flag: [True, False] for flag in [*flags.split(), "wf_improved"]},
        **dict.fromkeys(["source", "target", "n", "u"], one),
        **dict.fromkeys(["nodes", "nbunch", "v"], one[:3] + several),
        **dict.fromkeys(["cutoff", "depth_limit"], limits),
        **dict.fromkeys(["personalization", "nstart"], [{node: 2 for node in several[0]}]),
        "alpha": [0.02, 0.05, 0.4],
        "beta": [1, 2.5],
        "communities": [parts, parts, parts, parts[1:], [*parts, parts[0]]],
        "distance": [0, 1, 2, -1] if name == "descendants_at_distance" else [None, "cost"],
        "ebunch": [list(zip(some, nodes, strict=False)) for some in several],
        "k": [0, 1, 2, 3, len(graph)],
        "max_iter": [0, 2, 5000, 5000, 5000],
        "method": ["dijkstra", "dijkstra", "bellman-ford", "unweighted", "floyd-warshall"],
        "nodelist": [random.sample(nodes, len(nodes)), several[0]],
        "resolution": [0.5, 2],
        "seed": [random.randrange(100)],
        "sources": several + one[:3] if name == "bfs_layers" else several,
        "tol": [1e-12],
        "weight": [None, "cost", "absent"],
    }


def random_arguments(name: str, graph: Any, random: Random) -> dict[str, Any]:
    algorithm, values = ALGORITHMS[name], choices(name, graph, random)
    arguments = {
        key: random.choice(values[key])
        for key, parameter in list(algorithm.signature.parameters.items())[1:]
        if key in algorithm.honoured
        if parameter.default is parameter.empty or key in ("seed", "tol") or random.random() < 0.5
    }
    if name in NEARLY:
        arguments.setdefault("max_iter", 5000)
    return arguments


def outcome(function: Callable[..., Any], graph: Any, **arguments: Any) -> Any:
    try:
        result = function(graph, **arguments)
    except Exception as error:
        return error
    if not isinstance(result, Iterator):
        return result
    items = []
    try:
        items.extend(result)
    except NotImplementedError:
        raise
    except Exception as error:
        items.append(error)
    return Yielded(items)


class Yielded(list[Any]):
    """What an iterator gave, and then the error that ended it."""


def assert_same(ours: Any, theirs: Any, name: str) -> None:
    if ours is theirs:  # A node, or an edge's attributes.
        return
    if isinstance(theirs, int | float | np.number) and not isinstance(theirs, bool):
        assert type(ours) in (int, float)
        tolerance = 1e-7 if name in NEARLY or name.endswith("numpy") else 1e-12
        assert ours == theirs or ours == pytest.approx(theirs, tolerance, tolerance, nan_ok=True)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, nx.Graph):
        assert ours.graph == theirs.graph
        assert list(ours.nodes(data=True)) == list(theirs.nodes(data=True))
        assert list(ours.edges(data=True)) == list(theirs.edges(data=True))
    elif isinstance(theirs, dict):
        order = set if name in KEYS_IN_ANY_ORDER else list
        assert order(ours) == order(theirs)
        for key in theirs:
            assert_same(ours[key], theirs[key], name)
    elif isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for our_item, their_item in zip(ours, theirs, strict=True):
            assert_same(our_item, their_item, name)
    elif isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    elif not isinstance(theirs, Exception):
        assert ours == theirs


def is_beyond_networkx(name: str, graph: Any, arguments: dict[str, Any], theirs: Any) -> bool:
    if name == "hits" and len(graph) > 1:
        values = np.linalg.svd(nx.to_numpy_array(graph), compute_uv=False)
        return bool(values[1] > 0.999 * values[0])
    if name == "negative_edge_cycle":  # NetworkX adds a node, which a view refuses.
        return bool(nx.is_frozen(graph))
    # NetworkX gives up where we reach the limit.
    gave_up = isinstance(theirs, nx.PowerIterationFailedConvergence) and arguments["max_iter"] > 0
    return gave_up and name == "eigenvector_centrality"


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", sorted(ALGORITHMS.keys() - BY_CHANCE))
def test_a_function_does_as_networkx_does(name: str) -> None:
    function = public(name)
    with counting() as counts:
        for seed in range(ROUNDS):
            random = Random(f"{name} {seed}")
            graph = random_graph(random)
            arguments = random_arguments(name, graph, random)
            ours = outcome(function, graph, **arguments, backend="sparsewarp")
            if isinstance(ours, NotImplementedError):
                continue
            theirs = outcome(function, graph, **arguments, backend="networkx")
            try:
                if not is_beyond_networkx(name, graph, arguments, theirs):
                    assert_same(ours, theirs, name)
            except AssertionError as error:
                error.add_note(
                    f"round {seed}: {graph!r} {graph.adj}\n{arguments}\n{ours}\n{theirs}"
                )
                raise
    assert counts[name]["answered"] >= ROUNDS // 20


def test_lengths_are_ints_if_the_weights_are() -> None:
    graph = nx.Graph([(0, 1, {"whole": np.int32(2), "real": 2.0}), (1, 2, {"whole": 3})])
    for weight, expected in [("whole", "{0: 0, 1: 2, 2: 5}"), ("real", "{0: 0, 1: 2.0, 2: 3.0}")]:
        lengths = nx.shortest_path_length(graph, 0, weight=weight, backend="sparsewarp")
        assert repr(lengths) == expected


def test_pagerank_stops_at_the_same_iteration() -> None:
    graph = nx.gnm_random_graph(300, 900, seed=1, directed=True)
    ours = nx.pagerank(graph, backend="sparsewarp")
    assert ours == pytest.approx(nx.pagerank(graph), rel=1e-12)
    assert ours != pytest.approx(nx.pagerank(graph, tol=1e-12, max_iter=500), rel=1e-6)


def test_deep_graphs_keep_their_order() -> None:
    chain = nx.path_graph(30_000, nx.DiGraph)
    assert list(nx.topological_sort(chain, backend="sparsewarp")) == list(chain)
    found = nx.strongly_connected_components(chain, backend="sparsewarp")
    assert list(found) == [{node} for node in reversed(range(30_000))]


@pytest.mark.parametrize("name", sorted(BY_CHANCE))
def test_communities_are_a_partition_that_a_seed_repeats(name: str) -> None:
    function, answered = public(name), 0
    for seed in range(ROUNDS):
        graph = random_graph(Random(seed))
        found = outcome(function, graph, seed=seed, backend="sparsewarp")
        if not isinstance(found, NotImplementedError | nx.NetworkXNotImplemented):
            answered += 1
            assert nx.community.is_partition(graph, found)
            assert found == outcome(function, graph, seed=seed, backend="sparsewarp")
    assert answered >= ROUNDS // 10


@pytest.mark.parametrize("name", ["asyn_lpa_communities", "fast_label_propagation_communities"])
def test_no_node_would_rather_have_another_label(name: str) -> None:
    graph = nx.planted_partition_graph(6, 15, 0.5, 0.01, seed=2)
    parts = list(public(name)(graph, seed=3, backend="sparsewarp"))
    assert len(parts) >= 4
    for own in parts:
        for node in own:
            assert len(own & set(graph[node])) == max(len(p & set(graph[node])) for p in parts)


@pytest.mark.parametrize("name", ["leiden_communities", "louvain_communities"])
@pytest.mark.parametrize("options", [{}, {"weight": None}, {"resolution": 3}])
def test_modularity_is_as_high_as_networkx_finds(name: str, options: dict[str, Any]) -> None:
    graph = nx.MultiGraph(nx.les_miserables_graph())
    graph.add_edges_from([("Valjean", "Valjean"), *40 * [("Napoleon", "Gavroche")]])
    ours = public(name)(graph, seed=1, backend="sparsewarp", **options)
    theirs = nx.community.louvain_communities(graph, seed=1, **options)
    our_score, their_score = (nx.community.modularity(graph, p, **options) for p in (ours, theirs))
    assert our_score >= their_score - 0.005
