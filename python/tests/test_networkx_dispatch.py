"""Which calls the NetworkX back end takes, what it keeps, and what is written about it."""

import copy
import pickle
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pytest
from networkx_calls import counting

import sparsewarp as sw
from _sparsewarp_backend_info import FUNCTIONS
from sparsewarp._networkx import backend
from sparsewarp._networkx.communities import seeks_modularity
from sparsewarp._networkx.dispatch import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")


def triangle(*weights: object, kind: Any = nx.Graph) -> Any:
    edges = zip([(0, 1), (1, 2), (0, 2)], weights, strict=True)
    return kind([(*ends, {"weight": weight}) for ends, weight in edges])


def test_the_manual_and_the_entry_point_list_every_function(root: Path) -> None:
    manual = (root / "docs/python.md").read_text("utf-8")
    table = manual.partition("| Area | Functions |")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == FUNCTIONS.split() == sorted(ALGORITHMS)
    assert f"{len(ALGORITHMS)} functions" in manual


def test_networkx_imports_without_the_package(python: Any) -> None:
    printed = python("""
        import sys, networkx
        print("sparsewarp" in networkx.hits.backends, {"sparsewarp", "numpy"} & set(sys.modules))
    """)
    assert printed == "True set()\n"


class Complement(nx.Graph):  # type: ignore[misc]
    def neighbors(self, node: object) -> Any:
        return iter(self.nodes - self.adj[node].keys() - {node})


@pytest.mark.parametrize(
    ("name", "graph", "options", "reason"),
    [
        ("pagerank", nx.path_graph(3), {"dangling": {0: 1}}, "`dangling`"),
        ("pagerank", nx.path_graph(3), {"unheard_of": 1}, "unheard_of"),
        ("johnson", nx.path_graph(3), {"weight": lambda *edge: 1}, "a function"),
        ("triangles", nx.path_graph(3), {"nodes": iter([0])}, "an iterator"),
        ("clustering", nx.path_graph(3), {"weight": "weight"}, "`weight`"),
        ("louvain_communities", nx.DiGraph([(0, 1)]), {}, "directed"),
        ("edge_betweenness_centrality", nx.MultiGraph([(0, 1)]), {}, "multigraph"),
        ("eigenvector_centrality", nx.path_graph(3), {"max_iter": 5}, "`max_iter`"),
        ("minimum_spanning_tree", nx.path_graph(3), {"algorithm": "prim"}, "`algorithm`"),
        ("core_number", Complement([(0, 1)]), {}, "redefines"),
    ],
)
def test_can_run_gives_its_reason(name: str, graph: Any, options: Any, reason: str) -> None:
    assert reason in str(backend.can_run(name, [graph], options))


def test_leiden_declines_another_metric() -> None:
    assert "cpm" in str(seeks_modularity({"metric": "cpm"}))
    assert seeks_modularity({"metric": "modularity"}) is None


@pytest.mark.parametrize(
    "weight", [None, "2", -1, Fraction(1, 3), np.float32(0.1), 2**53 + 1, np.inf, np.nan]
)
def test_lengths_that_floats_would_change_are_declined(weight: object) -> None:
    with pytest.raises(NotImplementedError):
        nx.single_source_dijkstra_path_length(triangle(1, 1, weight), 0, backend="sparsewarp")


def test_betweenness_declines_ties_that_networkx_would_miss() -> None:
    with pytest.raises(NotImplementedError):
        nx.betweenness_centrality(triangle(0.1, 0.2, 0.3), weight="weight", backend="sparsewarp")


def test_priority_takes_only_the_calls_that_gain() -> None:
    small, large = nx.path_graph(5), nx.circular_ladder_graph(1200)
    with nx.config(backend_priority=["sparsewarp"]), counting() as counts:
        nx.triangles(small)
        nx.is_connected(large)
        nx.shortest_path(large, 0, 1)
        assert not any(calls["answered"] for calls in counts.values())
        nx.triangles(large)
        nx.is_connected(large)
        nx.triangles(large, 0)
    assert counts["triangles"]["answered"] == counts["is_connected"]["answered"] == 1


def test_priority_falls_back_on_what_is_declined() -> None:
    graph = nx.path_graph(3000)
    nx.set_edge_attributes(graph, Fraction(1, 3), "weight")
    with nx.config(backend_priority=["sparsewarp"]), counting() as counts:
        assert nx.single_source_dijkstra_path_length(graph, 0)[2] == Fraction(2, 3)
    assert counts["single_source_dijkstra_path_length"]["declined"] == 1


def test_the_cache_notices_methods_but_not_assignments() -> None:
    def length() -> Any:
        return nx.dijkstra_path_length(graph, 0, 2, backend="sparsewarp")

    graph = triangle(1, 1, 9)
    assert length() == 2
    graph.add_edge(0, 1, weight=3)
    assert length() == 4
    graph[0][1]["weight"] = 5
    assert length() == 4
    graph.__networkx_cache__.clear()
    assert length() == 6


def test_a_view_follows_its_graph() -> None:
    graph = nx.path_graph(4)
    view = graph.subgraph([0, 1, 2])
    assert nx.triangles(view, 0, backend="sparsewarp") == 0
    graph.add_edge(0, 2)
    assert nx.triangles(view, 0, backend="sparsewarp") == 1


def test_a_converted_graph_pickles_and_copies() -> None:
    graph = nx.complete_graph(4)
    expected = nx.triangles(graph, backend="sparsewarp")
    for twin in (pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph)):
        assert nx.triangles(twin, backend="sparsewarp") == expected


def test_jobs_run_on_the_configured_device() -> None:
    graph, before = nx.karate_club_graph(), sw.activity("sim").launches
    with nx.config.backends.sparsewarp(device="sim"):
        assert list(nx.bfs_edges(graph, 3, backend="sparsewarp")) == list(nx.bfs_edges(graph, 3))
    assert sw.activity("sim").launches > before
    with nx.config.backends.sparsewarp(device="abacus"), pytest.raises(ValueError, match="abacus"):
        nx.triangles(graph, backend="sparsewarp")
