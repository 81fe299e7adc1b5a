"""Each job and each of its options, against NetworkX or a worked example."""

import inspect

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import sparsewarp as sw


def twins(directed):
    """The same weighted graph twice. Its ids are not its positions."""
    random = np.random.default_rng(3)
    theirs = nx.gnm_random_graph(24, 70, seed=3, directed=directed)
    theirs = nx.relabel_nodes(theirs, dict(enumerate((100 + random.permutation(24)).tolist())))
    for *_, data in theirs.edges(data=True):
        data["weight"] = int(random.integers(1, 1000)) / 512
    table = nx.to_pandas_edgelist(theirs)
    return sw.Graph.from_pandas(table, weight="weight", directed=directed, ids=theirs), theirs


ARCS, NX_ARCS = twins(directed=True)
EDGES, NX_EDGES = twins(directed=False)
IDS = ARCS.ids.tolist()
A, B, C = IDS[:3]


def same(ours, theirs, missing=None, tolerance=1e-7):
    assert_allclose(ours, [dict(theirs).get(vertex, missing) for vertex in IDS], atol=tolerance)


def groups(found):
    return {frozenset(found.ids[found.labels == label].tolist()) for label in set(found.labels)}


@pytest.fixture(params=[None, "weight"])
def weight(request):
    return request.param


def test_bfs(device):
    hops = nx.single_source_shortest_path_length(NX_ARCS, A)
    tree = sw.bfs(ARCS, A, device=device)
    same(tree.levels, hops, -1)
    assert tree.reached == len(hops)
    assert nx.is_path(NX_ARCS, tree.path(B))
    assert len(tree.path(B)) == hops[B] + 1
    assert sw.bfs(ARCS, A, target=B, device=device).levels.max() == hops[B] < tree.levels.max()
    shallow = sw.bfs(ARCS, {A, B}, max_depth=0, device=device)
    same(shallow.levels, {A: 0, B: 0}, -1)
    assert (shallow.path(A), shallow.path(C)) == ([A], None)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_shortest_paths(device, dtype):
    lengths = nx.multi_source_dijkstra_path_length(NX_ARCS, [A, B])
    tree = sw.shortest_paths(ARCS, [A, B], dtype=dtype, device=device)
    same(tree.distances, lengths, np.inf)
    assert nx.path_weight(NX_ARCS, tree.path(C), "weight") == lengths[C]
    near = sw.shortest_paths(ARCS, [A, B], target=C, device=device)
    assert near.reached == sum(length <= lengths[C] for length in lengths.values()) < tree.reached
    for method in ["floyd-warshall", "repeated"]:
        matrix = sw.all_pairs(ARCS, method=method, dtype=dtype, device=device).distances
        assert_allclose(matrix, nx.floyd_warshall_numpy(NX_ARCS))
        assert matrix.dtype == tree.distances.dtype == dtype


def test_route(device):
    found = sw.route(ARCS, A, B, device=device)
    assert (found.distance, found.vertices.tolist()) == nx.single_source_dijkstra(NX_ARCS, A, B)
    nowhere = sw.route(sw.Graph.from_edges(["a"], ["b"]), "b", "a", device=device)
    assert (nowhere.distance, len(nowhere.to_pandas())) == (np.inf, 0)


def test_reach(device):
    found = sw.reach(ARCS, [B, A], max_depth=2, device=device)
    for source, flags in zip(found.sources, found.reached, strict=True):
        assert set(ARCS.ids[flags]) == set(nx.ego_graph(NX_ARCS, source, 2))


def test_pagerank(device, weight):
    options = {"weighted": weight is not None, "device": device}
    for ours, theirs in [(None, None), ([A, B], {A: 1, B: 1}), ({A: 3, C: 1}, {A: 3, C: 1})]:
        ranks = sw.pagerank(ARCS, 0.6, personalize=ours, **options)
        same(ranks.scores, nx.pagerank(NX_ARCS, 0.6, theirs, tol=1e-12, weight=weight))
        assert (ranks.converged, ranks.stop) == (True, "converged")
    rough = sw.pagerank(ARCS, tolerance=1e-3, dtype="float32", **options)
    assert 1e-6 < rough.residual <= 1e-3
    assert rough.scores.dtype == np.float32


def test_pagerank_for_each_source(device, weight):
    options = {"damping": 0.6, "weighted": weight is not None, "device": device}
    ranks = sw.personalized_pagerank(ARCS, [B, A], **options)
    best = sw.recommend(ARCS, [B, A], 3, **options)
    for source in [A, B]:
        scores = nx.pagerank(NX_ARCS, 0.6, {source: 1}, tol=1e-12, weight=weight)
        same(ranks.to_pandas()[source], scores)
        strangers = sorted(nx.non_neighbors(NX_ARCS, source), key=scores.get, reverse=True)
        assert best.vertices[best.sources == source].tolist() == strangers[:3]
    fixed = sw.personalized_pagerank(ARCS, A, iterations=2, dtype=np.float32, **options)
    assert (fixed.iterations, fixed.scores.dtype, fixed.scores.shape) == (2, np.float32, (1, 24))


def test_betweenness(device, weight):
    options = {"weighted": weight is not None, "device": device}
    for flags in [{}, {"endpoints": True}, {"normalized": False}]:
        theirs = nx.betweenness_centrality(NX_ARCS, weight=weight, **flags)
        same(sw.betweenness(ARCS, **flags, **options).scores, theirs)
    edges = sw.edge_betweenness(ARCS, normalized=False, **options)
    theirs = nx.edge_betweenness_centrality(NX_ARCS, normalized=False, weight=weight)
    assert_allclose(
        edges.scores, [theirs[e] for e in zip(edges.sources, edges.targets, strict=True)]
    )


def test_sampled_betweenness():
    first, again, other = (sw.betweenness(ARCS, samples=4, seed=seed).scores for seed in [1, 1, 2])
    assert first.tolist() == again.tolist() != other.tolist()
    path = sw.Graph.from_edges([5, 6, 7], [6, 7, 8])
    assert np.flatnonzero(sw.betweenness(path, sources=6).scores).tolist() == [2]
    assert np.flatnonzero(sw.edge_betweenness(path, sources=7).scores).tolist() == [2]


def test_other_centralities(device, weight):
    options = {"weighted": weight is not None, "device": device}
    same(sw.closeness(ARCS, **options).scores, nx.closeness_centrality(NX_ARCS, distance=weight))
    same(sw.harmonic(ARCS, **options).scores, nx.harmonic_centrality(NX_ARCS, distance=weight))
    same(
        sw.katz(ARCS, 0.05, **options).scores,
        nx.katz_centrality_numpy(NX_ARCS, 0.05, weight=weight),
    )
    theirs = nx.eigenvector_centrality(NX_EDGES, 1000, 1e-12, weight=weight)
    same(sw.eigenvector(EDGES, **options).scores, theirs)
    hubs, authorities = nx.hits(NX_ARCS if weight else nx.DiGraph(list(NX_ARCS.edges)), tol=1e-12)
    found = sw.hits(ARCS, **options)
    same(found.hubs, hubs)
    same(found.authorities, authorities)
    sums = sw.degrees(ARCS, **options)
    same(sums.incoming, NX_ARCS.in_degree(weight=weight))
    same(sums.outgoing, NX_ARCS.out_degree(weight=weight))


@pytest.mark.parametrize(
    ("measure", "oracle"),
    [("jaccard", nx.jaccard_coefficient), ("adamic-adar", nx.adamic_adar_index)],
)
def test_similarity(device, measure, oracle):
    others = list(nx.non_neighbors(NX_EDGES, A))
    scores = [score for *_, score in oracle(NX_EDGES, [(A, other) for other in others])]
    pairs = sw.similarity(EDGES, [A] * len(others), others, measure=measure, device=device)
    assert_allclose(pairs.scores, scores)
    best = sw.most_similar(EDGES, A, 3, measure=measure, device=device)
    assert_allclose(best.scores, sorted(scores, reverse=True)[:3])
    assert_allclose([scores[others.index(vertex)] for vertex in best.vertices], best.scores)


@pytest.mark.parametrize("job", [sw.leiden, sw.louvain])
def test_modularity_methods(job, weight):
    found = job(EDGES, weighted=weight is not None, resolution=1.5)
    theirs = nx.community.modularity(NX_EDGES, groups(found), weight, 1.5)
    assert (found.modularity, found.count) == (pytest.approx(theirs), len(groups(found)))
    ring = sw.Graph.from_edges(range(40), [*range(1, 40), 0])
    assert len({job(ring, seed=seed).labels.tobytes() for seed in range(4)}) > 1


def test_label_propagation(device):
    found = sw.label_propagation(EDGES, device=device)
    theirs = pytest.approx(nx.community.modularity(NX_EDGES, groups(found), None))
    assert found.modularity == sw.modularity(EDGES, found.labels) == theirs
    pair = sw.Graph.from_edges(["a"], ["b"], ids=["a", "b", "c"])
    swapped = sw.label_propagation(pair, iterations=1, initial_labels=[2, 0, 1], device=device)
    assert swapped.labels.tolist() == [0, 2, 1]
    assert sw.modularity(pair, {"c": "x", "b": "y", "a": "y"}) == 0
    assert sw.modularity(pair, ["x", "y", "y"]) == -0.5


def test_structure(device):
    strong = set(map(frozenset, nx.strongly_connected_components(NX_ARCS)))
    assert groups(sw.strong_components(ARCS, device=device)) == strong
    assert sw.components(ARCS, device=device).count == 1 < len(strong)
    same(sw.cores(EDGES, device=device).cores, nx.core_number(NX_EDGES))
    counts = sw.triangles(EDGES, device=device)
    same(counts.per_vertex, nx.triangles(NX_EDGES))
    same(counts.clustering, nx.clustering(NX_EDGES))
    assert 3 * counts.total == counts.per_vertex.sum()
    for maximum, oracle in [(False, nx.minimum_spanning_tree), (True, nx.maximum_spanning_tree)]:
        forest = sw.spanning_forest(EDGES, maximum=maximum, device=device)
        assert nx.utils.edges_equal(
            zip(forest.sources, forest.targets, strict=True), oracle(NX_EDGES).edges
        )
        assert forest.weight == forest.weights.sum() == oracle(NX_EDGES).size("weight")
    found = sw.topological_order(sw.Graph.from_edges([7, 9, 9], [8, 7, 8]), device=device)
    assert (found.order.tolist(), found.generations.tolist()) == ([9, 7, 8], [1, 2, 0])


def test_single_steps(device):
    graph, on = sw.Graph.from_edges([0, 0, 1], [1, 2, 2], [1, 5, 2]), {"device": device}
    levels = np.array([-1, 0, -1], np.int32)
    assert np.array_equal(
        sw.steps.bfs_level(graph, levels, levels == 0, 0, **on), [[-1, 0, 1], [0, 0, 1]]
    )
    assert levels.tolist() == [-1, 0, -1]
    assert np.array_equal(
        sw.steps.dijkstra_relax(graph, [0, 9, 4], 0, **on), [[0, 1, 4], [0, 1, 0]]
    )
    by_columns = np.asfortranarray([[0, 1, 5], [9, 0, 2], [9, 9, 0]])
    assert sw.steps.fw_inner(by_columns, 1, **on)[0].tolist() == [0, 1, 3]
    assert sw.steps.csr_spmv_bool(graph, [1, 2, 4], **on).tolist() == [6, 4, 0]
    assert_allclose(sw.steps.pagerank_step(graph, [1, 0, 0], 0.4, **on), [0.2, 0.4, 0.4], 1e-6)
    assert sw.steps.community_label(graph, [7, 8, 9], **on).tolist() == [8, 9, 9]
    assert sw.steps.triangle_count(graph, **on).tolist() == [1, 0, 0]


def graph_jobs():
    """Each function of a graph, with empty lists for the other arguments that it needs."""
    for name, job in inspect.getmembers(sw, inspect.isfunction):
        first, *rest = [*inspect.signature(job).parameters.values(), None]
        needed = [other.name for other in rest[:-1] if other.default is other.empty]
        if first and first.name == "graph" and not {"source", "labels"} & set(needed):
            yield pytest.param(job, [[]] * len(needed), id=name)


@pytest.mark.parametrize(("job", "arguments"), list(graph_jobs()))
def test_an_empty_graph_gives_an_empty_table(job, arguments):
    assert len(job(sw.Graph.from_edges([], []), *arguments).to_pandas()) == 0
    with pytest.raises(TypeError, match="is a networkx.DiGraph"):
        job(NX_ARCS, *arguments)


@pytest.mark.parametrize(
    "job",
    [
        lambda **limit: sw.pagerank(ARCS, **limit),
        lambda **limit: sw.personalized_pagerank(ARCS, A, **limit),
        lambda **limit: sw.recommend(ARCS, A, **limit),
        lambda **limit: sw.eigenvector(EDGES, **limit),
        lambda **limit: sw.katz(ARCS, **limit),
        lambda **limit: sw.hits(ARCS, **limit),
    ],
)
def test_not_converging_is_a_warning(job):
    with pytest.warns(sw.ConvergenceWarning, match="iteration limit") as caught:
        found = job(max_iterations=4)
    assert (found.converged, found.stop, caught[0].filename) == (False, "iteration_limit", __file__)
    assert job(max_iterations=4, tolerance=0.9).converged


def test_a_fixed_number_of_iterations_is_no_warning():
    ranks = sw.pagerank(ARCS, iterations=2)
    assert (ranks.iterations, ranks.converged) == (2, False)


def test_errors_name_vertices_by_id():
    graph = sw.Graph.from_edges(["x", "a", "b"], ["a", "b", "a"], [1, 1, -2])
    with pytest.raises(sw.CycleError, match="'a' -> 'b' -> 'a'") as cycle:
        sw.topological_order(graph)
    assert cycle.value.vertices == ["a", "b"]
    with pytest.raises(sw.NegativeCycleError, match="vertex '[ab]' lies on a cycle of negative"):
        sw.shortest_paths(graph, "x")
    with pytest.raises(sw.NegativeWeightError, match="from 'b' to 'a' has the negative weight -2"):
        sw.pagerank(graph, weighted=True)
    with pytest.raises(ValueError, match="from 'a' to 'b' has weight 0"):
        sw.betweenness(sw.Graph.from_edges(["a"], ["b"], [0]), weighted=True)


@pytest.mark.parametrize(
    ("job", "error", "message"),
    [
        (lambda: sw.bfs(ARCS, 0), KeyError, f"no vertex 0; its first is {A}"),
        (lambda: sw.bfs(ARCS, str(A)), KeyError, f"no vertex '{A}'"),
        (lambda: sw.bfs(ARCS, (A, B)), KeyError, rf"no vertex \({A}, {B}\)"),
        (lambda: sw.bfs(ARCS, A + 0.5), KeyError, "no vertex"),
        (lambda: sw.bfs(sw.Graph.from_edges([0], [1]), np.ones(2, bool)), KeyError, "vertex True"),
        (lambda: sw.bfs(ARCS, A, max_depth=-1), ValueError, "`max_depth` is -1"),
        (lambda: sw.bfs(ARCS, A, max_depth=1.5), TypeError, "`max_depth` is 1.5"),
        (lambda: sw.pagerank(ARCS, 1.5), ValueError, "damping"),
        (lambda: sw.pagerank(ARCS, dtype=int), ValueError, "float32 or float64"),
        (lambda: sw.pagerank(ARCS, device="tpu"), ValueError, "`tpu` is not a device"),
        (lambda: sw.pagerank(ARCS, device=0), TypeError, "`device` is 0"),
        (lambda: sw.pagerank(ARCS, device="cuda:99"), sw.DeviceError, "driver"),
        (lambda: sw.pagerank(ARCS, progress=True), TypeError, "a function or a tqdm bar"),
        (lambda: sw.pagerank(ARCS, "high"), TypeError, "`damping` is 'high'"),
        (lambda: sw.pagerank(ARCS, weighted="km"), TypeError, "`weighted` is 'km'"),
        (lambda: sw.pagerank(ARCS, personalize={A: 1, B: -1}), ValueError, f"gives {B} -1"),
        (lambda: sw.pagerank(ARCS, personalize=[]), ValueError, "some vertex a share"),
        (lambda: sw.pagerank(ARCS, personalize=[A, B, A]), ValueError, "shares as a dict"),
        (lambda: sw.modularity(ARCS, {A: 1}), KeyError, f"no label for {B}"),
        (lambda: sw.katz(ARCS, 5), ValueError, "alpha"),
        (lambda: sw.all_pairs(ARCS, method="fast"), ValueError, "`method` is 'fast'"),
        (lambda: sw.betweenness(ARCS, samples=1, sources=A), ValueError, "not both"),
        (lambda: sw.similarity(ARCS, [A, B], C), ValueError, "2 sources but 1 targets"),
        (lambda: sw.modularity(ARCS, [1]), ValueError, "1 values for 24 vertices"),
        (
            lambda: sw.all_pairs(sw.Graph.from_edges([], [], ids=range(10**7))),
            MemoryError,
            "GB|limit",
        ),
        (lambda: sw.Graph([(0, 1)]), TypeError, "Graph.from_edges"),
    ],
)
def test_bad_options_are_refused_with_the_cause(job, error, message):
    with pytest.raises(error, match=message):
        job()


def test_weights_that_overflow_are_no_lack_of_memory():
    graph = sw.Graph.from_edges([0, 0], [1, 2], [1e308, 1e308])
    with pytest.raises(ValueError, match="f64 can hold"):
        sw.degrees(graph, weighted=True)
