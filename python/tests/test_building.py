"""Graphs from arrays, SciPy and pandas."""

import datetime
import enum
import ipaddress

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import sparsewarp as sw


def listed(graph):
    edges = graph.edges()
    return list(zip(edges.sources.tolist(), edges.targets.tolist(), edges.weights, strict=True))


def read_only(values):
    array = np.array(values)
    array.setflags(write=False)
    return array


def unaligned(values):
    array = np.array(values)
    return np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1)


SHAPES = {
    "list": list,
    "tuple": tuple,
    "read-only": read_only,
    "unaligned": unaligned,
    "strided": lambda values: np.repeat(values, 3)[::3],
    "backwards": lambda values: np.array(values[::-1])[::-1],
    "big-endian": lambda values: np.array(values, ">i8"),
    "int8": lambda values: np.array(values, np.int8),
    "uint64": lambda values: np.array(values, np.uint64),
    "float32": lambda values: np.array(values, np.float32),
    "objects": lambda values: np.array(values, object),
    "scalars": lambda values: list(np.array(values)),
    "series": lambda values: pd.Series(values, index=[9, 7, 8]),
    "nullable": lambda values: pd.Series(values, dtype="Int64"),
    "categorical": lambda values: pd.Series(values, dtype="category"),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_any_kind_of_array_gives_the_same_graph(shape):
    graph = sw.Graph.from_edges(shape([7, 3, 3]), shape([3, 5, 7]), shape([1, 2, 0]))
    assert (graph.ids.dtype, graph.ids.tolist()) == (np.int64, [3, 5, 7])
    assert listed(graph) == [(3, 5, 2), (3, 7, 0), (7, 3, 1)]


@pytest.mark.parametrize(
    "ids",
    [
        [-5, 0, 2],
        [-(2**63), 0, 2**63 - 1],
        [2**64, 1, 2**63],
        ["b", "", "a"],
        [(1, 2), (0, 0), (5, 5)],
        [1, "1", 1.5],
        [b"x", frozenset([1]), datetime.date(2020, 1, 1)],
    ],
    ids=str,
)
def test_ids_come_back_as_they_were_given(ids):
    a, b, c = ids
    graph = sw.Graph.from_edges([a, b], iter([b, c]))
    assert graph.ids.tolist() == ids
    assert graph.positions([c, a]).tolist() == [2, 0]
    assert graph.neighbours(a).tolist() == [b]
    assert b in graph
    assert "nobody" not in graph
    assert 12 not in graph
    tree = sw.bfs(graph, b)
    assert tree.path(c) == [b, c]
    assert tree.to_pandas().index.tolist() == ids
    assert tree.to_pandas()["parent"].iloc[2] == b


@pytest.mark.parametrize("spread", [1, 10**9, "text"])
def test_many_ids_keep_their_edges(spread):
    ends = np.random.default_rng(0).integers(-500, 500, (70_000, 2))
    ends = ends.astype(str) if spread == "text" else ends * spread
    graph = sw.Graph.from_edges(ends[:, 0], ends[:, 1])
    assert {edge[:2] for edge in listed(graph)} == set(map(tuple, ends.tolist()))
    in_order = list(dict.fromkeys(ends.ravel().tolist()))
    assert graph.ids.tolist() == (in_order if spread == "text" else sorted(in_order))


def test_arrays_of_text_and_of_times_keep_their_values():
    assert sw.Graph.from_edges(np.array(["b"]), np.array(["a"])).ids.tolist() == ["b", "a"]
    days = pd.Series(pd.to_datetime(["2020-01-02", "2020-01-01"]))
    assert list(sw.Graph.from_edges(days[:1], days[1:]).ids) == list(days)


@pytest.mark.parametrize(
    "whole", [enum.Flag("Access", "READ WRITE")(3), ipaddress.ip_network("10.0.0.0/31"), range(2)]
)
def test_an_id_that_can_be_iterated_is_one_vertex(whole):
    first, second = whole
    graph = sw.Graph.from_edges([whole, first], [first, second])
    assert sw.bfs(graph, whole).levels.tolist() == [0, 1, 2]
    assert sw.bfs(graph, iter(whole)).levels.tolist() == [-1, 0, 0]


def test_given_ids_set_the_order_and_add_vertices():
    for ids in [np.array([9, 4, 6]), ["z", "x", "y"]]:
        graph = sw.Graph.from_edges([ids[2]], [ids[0]], ids=ids)
        assert sw.degrees(graph).outgoing.tolist() == [0, 0, 1]
        first, ids[0] = ids[0], ids[1]
        assert graph.ids[0] == first
        assert not graph.ids.flags.writeable


def test_repeats_and_loops_follow_their_options():
    edges = [0, 1, 1], [1, 0, 1], [2, 5, 7]
    for duplicates, weight in [("min", 2), ("max", 5), ("sum", 7)]:
        graph = sw.Graph.from_edges(*edges, False, duplicates=duplicates, drop_self_loops=True)
        assert listed(graph) == [(0, 1, weight)]
        assert (graph.edge_count, graph.merged_edges, graph.directed) == (1, 1, False)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (([1, 2], [3]), {}, ValueError, "2 sources but 1 targets"),
        (([1], [2], [1, 2]), {}, ValueError, "2 weights for 1 edges"),
        (([1], [2], [np.nan]), {}, ValueError, "edge 0 has weight NaN"),
        (([1], [2], [1j]), {}, TypeError, "`weights` has the type complex"),
        (([1], [2], ["3"]), {}, TypeError, "`weights` has the type"),
        (([1], [2], np.ma.array([1], mask=True)), {}, ValueError, "masked"),
        ((["a", None], ["b", "c"]), {}, ValueError, "`sources` has no id at position 1"),
        (([1, 2], np.array([3, np.nan])), {}, ValueError, "`targets` has no id at position 1"),
        (([1], np.array([pd.NA])), {}, ValueError, "`targets` has no id at position 0"),
        (("ab", "cd"), {}, TypeError, "a list or an array of ids"),
        ((np.zeros((2, 2)), [1, 2]), {}, ValueError, r"shape \(2, 2\)"),
        (([[1]], [[2]]), {}, TypeError, "unhashable"),
        (([1], [2]), {"ids": [1, 3]}, KeyError, "no vertex 2"),
        (([1], [2]), {"ids": []}, KeyError, "no vertex 1"),
        (([1], [2]), {"ids": [1, 2, 1]}, ValueError, "has 1 2 times"),
        ((["a"], ["b"]), {"ids": ["a", "b", "b"]}, ValueError, "has 'b' 2 times"),
        (([1], [2]), {"duplicates": "mean"}, ValueError, "one of 'min', 'max', 'sum'"),
    ],
)
def test_bad_edges_are_refused_with_the_cause(arguments, options, error, message):
    with pytest.raises(error, match=message):
        sw.Graph.from_edges(*arguments, **options)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok"])
@pytest.mark.parametrize("kind", [scipy.sparse.coo_array, scipy.sparse.coo_matrix])
def test_each_sparse_layout_gives_the_same_graph(kind, layout):
    dense = np.array([[0, 2, 0], [0, 0, 3], [0, 4, 5]])
    graph = sw.Graph.from_scipy(kind(dense).asformat(layout), ids=["a", "b", "c"])
    assert listed(graph) == [("a", "b", 2), ("b", "c", 3), ("c", "b", 4), ("c", "c", 5)]
    assert np.array_equal(graph.to_scipy().toarray(), dense)


def test_a_matrix_means_what_it_does_to_scipy():
    indices, offsets = np.array([2, 1, 1, 0], np.int64), np.array([0, 3, 3, 4], np.int64)
    matrix = scipy.sparse.csr_array(([0.0, 1.0, 2.0, 6.0], indices, offsets), shape=(3, 3))
    assert matrix.indices.dtype == np.int64
    assert listed(sw.Graph.from_scipy(matrix)) == [(0, 1, 3), (0, 2, 0), (2, 0, 6)]
    assert listed(sw.Graph.from_scipy(matrix, directed=False)) == [(0, 1, 3), (0, 2, 0)]
    assert matrix.nnz == 4
    flags = sw.Graph.from_scipy(matrix.astype(bool))
    assert (listed(flags), flags.weighted) == ([(0, 1, 1), (2, 0, 1)], False)


def test_bad_matrices_are_refused_with_the_cause():
    with pytest.raises(TypeError, match="must be sparse"):
        sw.Graph.from_scipy(np.eye(2))
    with pytest.raises(ValueError, match="must be square"):
        sw.Graph.from_scipy(scipy.sparse.csr_array((2, 3)))
    with pytest.raises(ValueError, match="1 ids for 2 vertices"):
        sw.Graph.from_scipy(scipy.sparse.csr_array((2, 2)), ids=["a"])
    wraps_to_one = np.array([2**32 + 1])
    with pytest.raises(ValueError, match="`indices` has 4294967297"):
        sw.Graph.from_scipy(scipy.sparse.csr_array(([1], wraps_to_one, [0, 1, 1]), shape=(2, 2)))


def test_a_table_gives_its_named_columns():
    table = pd.DataFrame({"km": [4.5, 2], "to": ["b", "c"], "from": ["a", "b"]})
    graph = sw.Graph.from_pandas(table, "from", "to", "km")
    assert listed(graph) == [("a", "b", 4.5), ("b", "c", 2)]
    assert listed(sw.Graph.from_pandas(graph.edges().to_pandas(), weight="weight")) == listed(graph)
    with pytest.raises(KeyError, match=r"no column 'source' among \['km', 'to', 'from'\]"):
        sw.Graph.from_pandas(table)


def test_the_generators_repeat():
    assert [ends.tolist() for ends in sw.generate.grid(2, 2)] == [[0, 0, 1, 2], [1, 2, 3, 3]]
    edges = np.array(sw.generate.kronecker(5, 4, seed=1))
    assert edges.shape == (2, 128)
    assert np.array_equal(edges, sw.generate.kronecker(5, 4, seed=1))
    assert not np.array_equal(edges, sw.generate.kronecker(5, 4, seed=2))
    assert set(sw.generate.weights(9999)) == set(range(1, 256))
    with pytest.raises(MemoryError, match="at most 30"):
        sw.generate.kronecker(31)
