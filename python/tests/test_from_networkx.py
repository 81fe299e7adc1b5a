"""`Graph.from_networkx`."""

import math
from collections import UserDict
from fractions import Fraction
from random import Random
from typing import Any

import networkx as nx
import numpy as np
import pytest
from networkx_graphs import random_graph

import sparsewarp as sw


@pytest.mark.parametrize(("duplicates", "merge"), [("min", min), ("max", max), ("sum", sum)])
@pytest.mark.parametrize("weight", ["weight", "cost", None])
def test_it_keeps_nodes_edges_and_weights(duplicates: Any, merge: Any, weight: str | None) -> None:
    for seed in range(40):
        given = random_graph(Random(seed))
        graph = sw.Graph.from_networkx(given, weight, duplicates=duplicates)
        assert graph.ids.tolist() == list(given)
        assert graph.directed == given.is_directed()
        assert graph.edge_count + graph.merged_edges == given.number_of_edges()
        expected = nx.to_numpy_array(given, weight=weight, multigraph_weight=merge)
        np.testing.assert_allclose(graph.to_scipy().toarray(), expected)


def test_it_has_weights_only_if_some_edge_does() -> None:
    given = nx.Graph([(0, 1, {"length": Fraction(1, 4)}), (1, 2), (2, 2)])
    assert not sw.Graph.from_networkx(given).weighted
    graph = sw.Graph.from_networkx(given, "length", drop_self_loops=True)
    assert graph.edges().weights.tolist() == [0.25, 1]


def test_a_graph_may_keep_its_edges_in_other_mappings() -> None:
    class Wrapped(nx.Graph):
        adjlist_inner_dict_factory = edge_attr_dict_factory = UserDict

    graph = sw.Graph.from_networkx(Wrapped([(0, 1, {"weight": 3}), (1, 2, {})]))
    assert graph.edges().weights.tolist() == [3, 1]


@pytest.mark.parametrize(
    ("weight", "error"),
    [("4", TypeError), (None, TypeError), (1j, TypeError), (math.nan, ValueError)],
)
def test_a_bad_weight_is_named_with_its_edge(weight: object, error: type[Exception]) -> None:
    with pytest.raises(error, match=rf"\('a', 'b'\) has 'weight' {weight!r}"):
        sw.Graph.from_networkx(nx.Graph([("a", "b", {"weight": weight})]))


def test_it_refuses_what_is_no_graph() -> None:
    with pytest.raises(TypeError, match="is a dict, but must be a NetworkX graph"):
        sw.Graph.from_networkx({0: [1]})
