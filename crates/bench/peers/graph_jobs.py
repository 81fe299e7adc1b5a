"""The graph jobs, and who takes part in each."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import gap
import graph_inputs
import graph_peers
from contest import Contender, Job
from graph_inputs import GraphInput
from library import Library
from options import Options
from ours import MinPlusPeak, Ours

PEERS: dict[str, Callable[[GraphInput], list[Library]]] = {
    "load": graph_peers.load,
    "bfs": graph_peers.bfs,
    "sssp": graph_peers.shortest_paths,
    "components": graph_peers.components,
    "pagerank": graph_peers.pagerank,
    "triangles": graph_peers.triangles,
}
# These are never the fastest, and take many seconds to show it.
SLOW = {
    ("kronecker", "components", "igraph"),
    ("kronecker", "triangles", "NetworKit"),
    ("grid", "bfs", "GraphBLAS"),
}
# Sums in float32 differ with their order, and GAP's scores are only proportional to ours.
PAGERANK_DIFFERENCE = 1e-3


def graph_job(options: Options, kind: str, graph: GraphInput, job: str) -> Job:
    """One job on one graph."""
    if job == "load":
        ours = Ours(options.program, job, {"text": graph.text()})
    else:
        weights = {"weights": graph.weights} if job == "sssp" else {}
        precision = "f32" if job == "pagerank" else "f64"
        given = {"edges": graph.edges, "source": graph.source, "precision": precision, **weights}
        ours = Ours(options.program, job, given)
    contenders: list[Contender] = [ours]
    if options.gap and job in gap.BY_JOB:
        contenders.append(gap.Gap(options.gap, gap.BY_JOB[job], graph))
    peers = PEERS[job](graph)
    contenders += [peer for peer in peers if options.slow or (kind, job, peer.name) not in SLOW]
    return Job(contenders, PAGERANK_DIFFERENCE if job == "pagerank" else 0)


def floyd_warshall_job(options: Options, precision: str) -> Job:
    """A complete directed graph with weights from 1 to 1000, whose sums float32 holds exactly."""
    weights = np.random.default_rng(options.seed).integers(1, 1001, (options.dense,) * 2)
    matrix = (weights * (1 - np.eye(options.dense))).astype(float)
    sizes = {"rows": options.dense, "precision": precision}
    return Job(
        [
            Ours(options.program, "floyd-warshall", {"matrix": matrix, **sizes}),
            MinPlusPeak(options.program, "min-plus-peak", sizes, "min-plus peak"),
            *graph_peers.floyd_warshall(matrix)[: None if options.slow else 1],
        ]
    )


def graphs(options: Options) -> Iterator[tuple[str, GraphInput]]:
    """The graphs by name. Nothing is generated until a job needs it."""
    kept, seed = options.inputs, options.seed
    for path in options.graph:
        status = path.stat()
        folder = kept / f"{path.name}-{status.st_size}-{status.st_mtime_ns}-{seed}"
        yield path.stem, GraphInput(folder, seed, partial(graph_inputs.edge_list, path))
    make = partial(graph_inputs.kronecker, options.scale, seed)
    yield "kronecker", GraphInput(kept / f"kronecker-{options.scale}-{seed}", seed, make)
    make = partial(graph_inputs.grid, options.grid)
    yield "grid", GraphInput(kept / f"grid-{options.grid}-{seed}", seed, make, source=0)


def jobs(options: Options) -> Iterator[tuple[str, Callable[[], Job]]]:
    """Each job's name, and a function that makes it."""
    graph_peers.use_threads(options.threads)
    for kind, graph in graphs(options):
        for job in PEERS:
            yield f"{kind}/{job}", partial(graph_job, options, kind, graph, job)
    for precision in ("f32", "f64"):
        yield f"dense/floyd-warshall-{precision}", partial(floyd_warshall_job, options, precision)
    yield "memory/read-gigabyte", lambda: Job([Ours(options.program, "read-gigabyte", {})])
