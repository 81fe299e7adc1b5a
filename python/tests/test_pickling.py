"""Graphs, results and errors survive pickling."""

import copy
import pickle

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import sparsewarp as sw


def again(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("weights", [None, [1, 2, 0, 4]])
@pytest.mark.parametrize("clone", [again, copy.deepcopy])
def test_a_graph_comes_back_whole(directed, weights, clone):
    ends = ["b", "a", "a", "b"], ["a", (1, 2), "a", "a"]
    graph = sw.Graph.from_edges(*ends, weights, directed, ids=["z", "a", "b", (1, 2)])
    other = clone(graph)
    assert (repr(other), other.merged_edges) == (repr(graph), 1)
    assert other.ids.tolist() == graph.ids.tolist()
    assert not other.ids.flags.writeable
    assert (other.to_scipy() != graph.to_scipy()).nnz == 0
    assert other.position((1, 2)) == 3


def test_results_come_back_whole(karate):
    tree, ranks = sw.bfs(karate, 1), sw.pagerank(karate)
    assert again(tree).path(30) == tree.path(30)
    assert (again(ranks).stop, again(ranks).residual) == (ranks.stop, ranks.residual)
    for found in [tree, ranks, sw.spanning_forest(karate), sw.recommend(karate, 1)]:
        assert_frame_equal(again(found).to_pandas(), found.to_pandas())


def test_errors_come_back_whole():
    errors = sw.CycleError([1]), sw.NegativeCycleError(1, True), sw.NegativeWeightError(1, 2, -3)
    for error in errors:
        assert (str(again(error)), vars(again(error))) == (str(error), vars(error))


def test_a_pickle_names_nothing_private(karate):
    assert b"sparsewarp._" not in pickle.dumps([karate, sw.bfs(karate, 1)])


def test_the_first_version_is_read_and_a_later_one_refused():
    values = {
        "ids": np.array([5, 7]),
        "offsets": np.array([0, 1, 1]),
        "targets": np.array([1], np.int32),
        "weights": np.array([2.5]),
        "directed": False,
        "merged_edges": 0,
    }
    graph = sw.Graph.__new__(sw.Graph)
    graph.__setstate__((1, values))
    assert sw.route(graph, 7, 5).distance == 2.5
    for kind in [sw.Graph, sw.Ranks]:
        with pytest.raises(ValueError, match="version 2.*upgrade"):
            kind.__new__(kind).__setstate__((2, {}))
