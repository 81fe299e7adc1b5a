"""PageRank and components of a Dask DataFrame."""

import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal

import sparsewarp as sw
import sparsewarp.dask as swd


def kronecker(scale=8, edge_factor=4):
    """It has repeated edges, loops, and vertices without outgoing edges."""
    sources, targets = sw.generate.kronecker(scale, edge_factor)
    ends = {"source": sources, "target": targets}
    return pd.DataFrame(ends, dtype=np.int64) * 10**12 - 10**13


def named(edges):
    return edges.map("é{}".format)


def spread(edges, partitions=5):
    return dd.from_pandas(edges, npartitions=partitions)


def check_ranks(found, edges, weight=None, directed=True, duplicates="min", **options):
    graph = sw.Graph.from_pandas(edges, weight=weight, directed=directed, duplicates=duplicates)
    expected = sw.pagerank(graph, weighted=True, device="cpu", **options)
    scores = expected.to_pandas()["score"].sort_index()
    assert_series_equal(found, scores, rtol=1e-12, atol=0, check_index_type=False)
    assert (found.attrs["iterations"], found.attrs["stop"]) == (expected.iterations, expected.stop)


def check_components(found, edges):
    labels = sw.components(sw.Graph.from_pandas(edges)).to_pandas()["component"].sort_index()
    least = labels.index.to_series().groupby(labels).transform("min")
    assert 1 < found.nunique() < len(found)
    assert list(found.items()) == list(least.items())


def killing_once(edges, marker):
    """The worker that first reads the last partition dies."""

    def read(rows, partition_info=None):
        if partition_info["number"] == 4 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    return spread(edges).map_partitions(read, meta=edges.head(0))


def test_ranks_are_those_of_one_process():
    edges = kronecker()
    renamed = edges.rename(columns={"source": "from", "target": "to"})
    found = swd.pagerank(spread(renamed), source="from", target="to", strips=2)
    assert found.attrs["stop"] == "converged"
    check_ranks(found, edges)


@pytest.mark.parametrize(
    "options",
    [
        {"weight": "cost", "directed": False},
        {"weight": "cost", "duplicates": "max", "damping": 0.5},
        {"duplicates": "sum", "directed": False},
    ],
)
def test_ranks_of_strings_with_weights(options):
    edges = named(kronecker()).assign(cost=lambda edges: np.arange(len(edges)) % 4)
    found = swd.pagerank(spread(edges), iterations=3, strips=2, device="sim", **options)
    check_ranks(found, edges, iterations=3, **options)


def test_most_blocks_may_be_empty():
    edges = pd.DataFrame({"source": [2**64 - 1], "target": [1]}, dtype=np.uint64)
    with pytest.warns(sw.ConvergenceWarning, match="iteration limit after 1"):
        found = swd.pagerank(spread(edges, 1), damping=0.5, max_iterations=1, strips=5)
    assert found.to_dict() == {1: 0.625, 2**64 - 1: 0.375}
    assert swd.pagerank(spread(edges.head(0)), strips=1).empty
    assert swd.components(spread(edges.head(0))).empty


def test_edges_stay_on_their_workers_and_only_vectors_travel(client, received):
    edges, strips, steps = kronecker(12, 32), 4, []
    graph = sw.Graph.from_pandas(edges)

    def held(dask_worker):
        blocks = [value for key, value in dask_worker.data.items() if key[:6] == "_block"]
        return sum(block.size for block in blocks)

    def look(_):
        steps.append((received(), list(client.run(held).values())))

    check_ranks(swd.pagerank(spread(edges), iterations=4, progress=look), edges, iterations=4)
    transfers, sizes = steps[-1]
    assert 36 * graph.edge_count < sum(sizes)
    assert max(sizes) < 0.6 * sum(sizes)
    moved = [transfer for worker in transfers for transfer in worker]
    assert {name.partition("-")[0] for name, _ in moved} == {"_pull", "_send"}
    assert (
        8
        < sum(size for _, size in moved) / graph.vertex_count
        < 8 * (min(strips, len(sizes) - 1) + strips - 1)
    )


def test_ranks_survive_kills_in_the_shuffle_and_in_an_iteration(tmp_path, client):
    def kill(progress):
        if progress.step == 3:
            holders = client.who_has()
            [victim, *_] = next(holders[key] for key in holders if key[:6] == "_block")
            os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)

    edges, before = kronecker(), set(client.nthreads())
    table = killing_once(edges, tmp_path / "killed")
    check_ranks(swd.pagerank(table, iterations=5, strips=2, progress=kill), edges, iterations=5)
    assert (tmp_path / "killed").exists()
    assert not before <= set(client.nthreads())


@pytest.mark.parametrize(
    "convert",
    [lambda edges: edges.astype("Int64"), named, lambda edges: named(edges).astype("category")],
)
def test_components_are_those_of_one_process(convert, device):
    edges = convert(kronecker(edge_factor=1))
    check_components(swd.components(spread(edges), device=device), edges)


def test_components_survive_a_kill(tmp_path):
    edges = kronecker(edge_factor=1)
    check_components(swd.components(killing_once(edges, tmp_path / "killed")), edges)
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize(
    ("columns", "error", "message"),
    [
        ({"source": ["a", None], "target": ["b", "c"]}, ValueError, "row 0 of partition 1"),
        ({"target": ["b", "c"]}, TypeError, "both hold integers or both strings"),
        ({"source": [0.5, 1]}, TypeError, "float64 and int64"),
        ({"source": np.uint64([2**63, 1])}, ValueError, "convert both to uint64"),
        ({"cost": [1, -2]}, sw.NegativeWeightError, "from 2 to 3"),
        ({"cost": [1, np.inf]}, ValueError, "from 2 to 3 has the weight inf"),
        ({"cost": [1, 1e-320]}, ValueError, "from 2 add up to .* rescale"),
        ({"cost": ["1", "far"]}, TypeError, "'cost' must hold real numbers"),
    ],
)
def test_bad_edges(columns, error, message):
    edges = pd.DataFrame({"source": [1, 2], "target": [2, 3], "cost": [1, 1]} | columns)
    with pytest.raises(error, match=message):
        swd.pagerank(spread(edges, 2), weight="cost", strips=1)


def test_bad_options():
    edges = kronecker()
    with pytest.raises(TypeError, match="must be a Dask DataFrame"):
        swd.components(edges)
    with pytest.raises(KeyError, match="no column 'from'"):
        swd.components(spread(edges), "from")
    for name, value in [("damping", 1), ("tolerance", np.nan), ("strips", 0), ("duplicates", "")]:
        with pytest.raises(ValueError, match=name):
            swd.pagerank(spread(edges), **{name: value})
