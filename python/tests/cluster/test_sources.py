"""Graph jobs that are split by their sources."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sparsewarp as sw
import sparsewarp.dask as swd


def kronecker(directed=True):
    sources, targets = sw.generate.kronecker(7, edge_factor=4)
    weights = sw.generate.weights(len(sources))
    return sw.Graph.from_edges(3 * sources, 3 * targets, weights, directed)


@pytest.mark.parametrize(
    ("job", "directed", "options"),
    [
        ("betweenness", True, {}),
        ("betweenness", False, {"weighted": True, "endpoints": True, "normalized": False}),
        ("betweenness", False, {"samples": 5, "seed": 3}),
        ("closeness", True, {}),
        ("closeness", True, {"weighted": True}),
        ("harmonic", False, {}),
    ],
)
def test_scores_are_those_of_one_process(job, directed, options):
    graph = kronecker(directed)
    found, expected = getattr(swd, job)(graph, **options), getattr(sw, job)(graph, **options)
    assert_array_equal(found.ids, expected.ids)
    assert_allclose(found.scores, expected.scores, rtol=1e-12)


@pytest.mark.parametrize("job", ["betweenness", "closeness"])
def test_workers_may_have_unlike_devices(job, karate, client):
    before = client.run(sw.activity, "sim")
    found = getattr(swd, job)(karate, device=lambda worker: "sim" if worker.name == 1 else "cpu")
    assert_allclose(found.scores, getattr(sw, job)(karate).scores, rtol=1e-12)
    after = client.run(sw.activity, "sim")
    assert sum(after[worker].launches > before[worker].launches for worker in after) == 1


def test_recommendations_keep_the_order_of_their_sources():
    graph = kronecker()
    sources = graph.ids[::-3]
    found, expected = swd.recommend(graph, sources, 3), sw.recommend(graph, sources, 3)
    assert found.converged
    assert_array_equal(found.sources, expected.sources)
    assert_allclose(found.scores, expected.scores, atol=1e-9)
    with pytest.warns(sw.ConvergenceWarning):
        assert not swd.recommend(graph, sources, max_iterations=1).converged


def test_there_may_be_fewer_sources_than_workers():
    path = sw.Graph.from_edges(["a", "b"], ["b", "c"])
    assert swd.closeness(path).scores.tolist() == [0, 1 / 2, 2 / 3]
    assert swd.betweenness(path, sources="a", normalized=False).scores.tolist() == [0, 2, 0]
    assert swd.recommend(path, "a").vertices.tolist() == ["c"]
    assert swd.recommend(path, []).vertices.tolist() == []
    assert swd.harmonic(sw.Graph.from_edges([], [])).scores.tolist() == []


def test_each_worker_gets_the_graph_once(received):
    swd.betweenness(kronecker())
    # The first has it from the client.
    assert sorted(map(len, received())) == [0, 1, 1]


def test_errors_name_ids():
    graph = sw.Graph.from_edges(["a"], ["b"], [-1.0])
    with pytest.raises(sw.NegativeWeightError, match="from 'a' to 'b'"):
        swd.closeness(graph, weighted=True)
    with pytest.raises(KeyError, match="no vertex 'z'"):
        swd.recommend(graph, "z")
    with pytest.raises(TypeError, match="convert it"):
        swd.betweenness(np.eye(2))


def test_a_killed_worker_changes_nothing(kill_at):
    graph = kronecker()
    found = swd.betweenness(graph, progress=kill_at(1))
    assert_allclose(found.scores, sw.betweenness(graph).scores, rtol=1e-12)
