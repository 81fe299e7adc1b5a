"""The fastest graph libraries on PyPI, each called as it does best."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import graphblas as gb
import igraph
import networkit as nk
import numpy as np
import pandas as pd
import rustworkx
from scipy import sparse
from scipy.sparse import csgraph

from contest import Array
from graph_inputs import GraphInput
from library import Library

DAMPING = 0.85
ITERATIONS = 20
# GraphBLAS pulls once the frontier holds this share of the vertices.
PULL_SHARE = 0.02


def use_threads(threads: int) -> None:
    """Sets the libraries that do not read the environment."""
    gb.ss.config["nthreads"] = threads
    nk.setNumberOfThreads(threads)


def scipy_matrix(graph: GraphInput, values: Array) -> Any:
    """A symmetric matrix with a value for each edge."""
    upper = sparse.csr_array((values, graph.edges.T.astype(np.int32)), shape=(graph.count,) * 2)
    return (upper + upper.T).tocsr()


def graphblas_pattern(edges: Array, count: int) -> Any:
    """A symmetric matrix that stores no values."""
    upper = gb.Matrix.from_coo(edges[:, 0], edges[:, 1], True, nrows=count, ncols=count)
    return upper.ewise_add(upper.T, gb.binary.any).new().wait()


def networkit_graph(graph: GraphInput) -> Any:
    """An undirected graph without weights."""
    ends = tuple(np.ascontiguousarray(graph.edges.T, np.uint64))
    return nk.GraphFromCoo((graph.weights, ends), n=graph.count)


def smallest_members(labels: Any) -> Array:
    """Relabels each component by its smallest vertex."""
    _, firsts, components = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(firsts[components])


def load(graph: GraphInput) -> list[Library]:
    """Text to an undirected graph. The answer is its number of edges."""

    def columns(path: Path) -> Array:
        return np.asarray(pd.read_csv(path, sep=" ", header=None, dtype=np.int32).to_numpy())

    def into_scipy(path: Path, _: float) -> Any:
        edges = columns(path)
        upper = sparse.csr_array((np.ones(len(edges), bool), edges.T), shape=(graph.count,) * 2)
        return upper + upper.T

    text = graph.text()
    return [
        Library("pandas + SciPy", lambda: text, into_scipy, lambda it: np.array(it.nnz // 2)),
        Library(
            "pandas + GraphBLAS",
            lambda: text,
            lambda path, _: graphblas_pattern(columns(path), graph.count),
            lambda it: np.array(it.nvals // 2),
        ),
    ]


def bfs(graph: GraphInput) -> list[Library]:
    """The answer is each vertex's level."""

    def levels_of_tree(result: Any) -> Array:
        order, parents = result
        # Each round adds the hops to an ancestor, and then looks twice as far up.
        hops = (parents >= 0).astype(float)
        above = np.where(parents >= 0, parents, np.arange(graph.count))
        while hops[above].any():
            hops, above = hops + hops[above], above[above]
        levels = np.full(graph.count, np.inf)
        levels[order] = hops[order]
        return levels

    def push_or_pull(matrix: Any, _: float) -> Any:
        levels = gb.Vector(gb.dtypes.INT32, graph.count)
        frontier = gb.Vector.from_coo([graph.source], True, size=graph.count)
        reach = gb.semiring.any_pair[bool]
        for level in range(graph.count):
            levels(frontier.S) << level
            if frontier.nvals > PULL_SHARE * graph.count:
                frontier(~levels.S, replace=True) << matrix.mxv(frontier, reach)
            else:
                frontier(~levels.S, replace=True) << frontier.vxm(matrix, reach)
            if not frontier.nvals:
                break
        return levels

    return [
        Library(
            "SciPy",
            lambda: scipy_matrix(graph, graph.weights),
            lambda matrix, _: csgraph.breadth_first_order(matrix, graph.source),
            levels_of_tree,
        ),
        Library(
            "GraphBLAS",
            lambda: graphblas_pattern(graph.edges, graph.count),
            push_or_pull,
            lambda levels: np.asarray(levels.to_dense(np.inf, dtype=float)),
        ),
    ]


def shortest_paths(graph: GraphInput) -> list[Library]:
    """The answer is each vertex's distance."""
    return [
        Library(
            "SciPy",
            lambda: scipy_matrix(graph, graph.weights),
            lambda matrix, _: csgraph.dijkstra(matrix, indices=graph.source),
        )
    ]


def components(graph: GraphInput) -> list[Library]:
    """The answer is the smallest vertex of each vertex's component."""
    return [
        Library(
            "NetworKit",
            lambda: networkit_graph(graph),
            lambda built, _: nk.components.ParallelConnectedComponents(built).run(),
            lambda found: smallest_members(found.getPartition().getVector()),
        ),
        Library(
            "igraph",
            lambda: igraph.Graph(graph.count, graph.edges),
            lambda built, _: igraph.GraphBase.connected_components(built, "weak"),
            smallest_members,
        ),
    ]


def power_iteration(product: Callable[[Array], Array], degrees: Array) -> Array:
    """PageRank in float32, around a library's product of the graph and a vector."""
    count, dangling = len(degrees), np.flatnonzero(degrees == 0)
    passed_on = (DAMPING / np.maximum(degrees, 1)).astype(np.float32)
    ranks: Array = np.full(count, 1 / count, np.float32)
    for _ in range(ITERATIONS):
        teleporting = 1 - DAMPING + DAMPING * float(ranks[dangling].sum())
        ranks = product(ranks * passed_on)
        ranks += teleporting / count
    return ranks


def pagerank(graph: GraphInput) -> list[Library]:
    """The answer is each vertex's score."""

    def with_graphblas(matrix: Any, _: float) -> Array:
        def product(values: Array) -> Array:
            sums = matrix.mxv(gb.Vector.from_dense(values), gb.semiring.plus_second["FP32"])
            return np.asarray(sums.new().to_dense(0))

        return power_iteration(product, matrix.reduce_rowwise(gb.agg.count).new().to_dense(0))

    return [
        Library(
            "SciPy",
            lambda: scipy_matrix(graph, np.ones(len(graph.edges), np.float32)),
            lambda matrix, _: power_iteration(matrix.dot, np.diff(matrix.indptr)),
        ),
        Library("GraphBLAS", lambda: graphblas_pattern(graph.edges, graph.count), with_graphblas),
    ]


def triangles(graph: GraphInput) -> list[Library]:
    """The answer is the total."""

    def masked_product(matrix: Any, _: float) -> Any:
        degrees = matrix.reduce_rowwise(gb.agg.count).new().to_dense(0)
        rising = np.argsort(degrees, kind="stable")
        upper = gb.select.triu(matrix[rising, rising].new(), 1).new()
        closed = upper.mxm(upper, gb.semiring.plus_pair["INT64"]).new(mask=upper.S)
        return closed.reduce_scalar(allow_empty=False).value

    def edge_scores(built: Any, _: float) -> Any:
        built.indexEdges(True)
        return nk.sparsification.TriangleEdgeScore(built).run()

    return [
        Library("GraphBLAS", lambda: graphblas_pattern(graph.edges, graph.count), masked_product),
        Library(
            "NetworKit",
            lambda: networkit_graph(graph),
            edge_scores,
            lambda found: np.array(sum(found.scores()) // 3),
        ),
    ]


def floyd_warshall(weights: Array) -> list[Library]:
    """The answer is the matrix of distances. Both libraries work only in float64."""
    return [
        Library("SciPy", lambda: weights, lambda matrix, _: csgraph.floyd_warshall(matrix)),
        Library(
            "rustworkx",
            lambda: rustworkx.PyDiGraph.from_adjacency_matrix(weights),
            lambda built, _: rustworkx.floyd_warshall_numpy(built, weight_fn=float),
        ),
    ]
