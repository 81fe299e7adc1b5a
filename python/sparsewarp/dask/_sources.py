"""Graph jobs that are split by their sources. Every worker holds the whole graph."""

from typing import Any

import numpy as np
from distributed import Client
from numpy.typing import NDArray

from .. import _native
from .._arguments import whole
from .._graphs.centrality import Counting
from .._graphs.graph import Graph
from .._graphs.ids import OneOrMore
from .._graphs.job import ids_of, run
from .._graphs.pagerank import Recommendations, Walk
from .._graphs.results import Scores
from .._progress import Listener
from .._results import checked
from ._cluster import Cluster, Device, device_here

Doubles = NDArray[np.float64]


def _search(graph: Graph, arguments: tuple[Any, ...], job: str, device: Device) -> Any:
    return run(getattr(_native, job), graph, device_here(device), None, *arguments)


def _sum_of_parts(
    job: str, graph: Graph, option: Any, device: Device, progress: Listener, client: Client | None
) -> Doubles:
    with Cluster(client, progress) as cluster:
        parts = [(option, part, cluster.parts) for part in range(cluster.parts)]
        return np.asarray(sum(cluster.split(_search, graph, parts, job=job, device=device)))


def betweenness(
    graph: Graph,
    *,
    weighted: bool = False,
    endpoints: bool = False,
    normalized: bool = True,
    samples: int | None = None,
    seed: int = 0,
    sources: OneOrMore | None = None,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> Scores:
    """Find `sparsewarp.betweenness`, with the sources shared among the workers."""
    ids = ids_of(graph)
    starts = None if sources is None else ids.one_or_more("sources", sources)
    counting = Counting(weighted, endpoints, normalized, samples, seed, starts)
    scores = _sum_of_parts("betweenness_part", graph, counting, device, progress, client)
    return Scores(ids=ids.array, scores=scores)


def closeness(
    graph: Graph,
    *,
    weighted: bool = False,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> Scores:
    """Find `sparsewarp.closeness`, with the sources shared among the workers."""
    ids = ids_of(graph).array
    sums = _sum_of_parts("closeness_part", graph, weighted, device, progress, client)
    scores, _ = _native.closeness_from_sums(sums)
    return Scores(ids=ids, scores=scores)


def harmonic(
    graph: Graph,
    *,
    weighted: bool = False,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> Scores:
    """Find `sparsewarp.harmonic`, with the sources shared among the workers."""
    ids = ids_of(graph).array
    sums = _sum_of_parts("closeness_part", graph, weighted, device, progress, client)
    _, scores = _native.closeness_from_sums(sums)
    return Scores(ids=ids, scores=scores)


def recommend(
    graph: Graph,
    sources: OneOrMore,
    top: int = 10,
    *,
    damping: float = 0.85,
    weighted: bool = False,
    tolerance: float | None = None,
    max_iterations: int = 10_000,
    iterations: int | None = None,
    device: Device = "auto",
    progress: Listener = None,
    client: Client | None = None,
) -> Recommendations:
    """Do as `sparsewarp.recommend` does, with the sources shared among the workers."""
    starts, top = ids_of(graph).one_or_more("sources", sources), whole("top", top)
    walk = Walk(damping, weighted, tolerance, max_iterations, iterations)
    with Cluster(client, progress) as cluster:
        parts = [(starts[stretch], top, walk) for stretch in cluster.stretches(len(starts))]
        outcomes = cluster.split(_search, graph, parts, job="recommend", device=device)
        lists, stops = zip(*outcomes, strict=True)
    owners, ends, scores = map(np.concatenate, zip(*lists, strict=True))
    stop = next((stop for stop in stops if stop != "converged"), stops[0])
    ids = graph.ids
    found = Recommendations(sources=ids[owners], vertices=ids[ends], scores=scores, stop=stop)
    return checked("recommend", found, is_fixed=iterations is not None)
