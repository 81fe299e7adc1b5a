"""Times the NetworkX back end against NetworkX, on a social network of 170,000 edges.

Each turn is a new process with a new graph, so ours is always a first call: it converts the graph
and starts the threads. Both sides' modules are imported beforehand.
"""

import argparse
import gc
import importlib
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import networkx as nx

JOBS = {
    "pagerank": (nx.pagerank, {}),
    "triangles": (nx.triangles, {}),
    "louvain": (nx.community.louvain_communities, {"seed": 1}),
    "betweenness": (nx.betweenness_centrality, {}),
}
SAMPLED_SOURCES = 20
"""NetworkX's exact betweenness takes many minutes, so its time is scaled up from this sample."""


def timed(job: str, graph: Any, **options: Any) -> tuple[float, Any]:
    """The seconds that one call takes, and its result."""
    function, arguments = JOBS[job]
    gc.collect()
    start = time.perf_counter()
    result = function(graph, **arguments, **options)
    return time.perf_counter() - start, result


def take_turn(job: str, edge_list: str | None) -> tuple[float, float]:
    """NetworkX's seconds and ours. The answers must agree."""
    for module in ("scipy.sparse", "sparsewarp._networkx"):
        importlib.import_module(module)
    graph = (
        nx.read_edgelist(edge_list) if edge_list else nx.powerlaw_cluster_graph(17_000, 10, 0.5, 1)
    )
    our_seconds, ours = timed(job, graph, backend="sparsewarp")

    sample = {"k": SAMPLED_SOURCES, "seed": 1} if job == "betweenness" else {}
    their_seconds, theirs = timed(job, graph, backend="networkx", **sample)
    if sample:
        their_seconds *= len(graph) / SAMPLED_SOURCES
        graph.__networkx_cache__.clear()
        _, ours = timed(job, graph, backend="sparsewarp", **sample)

    if job == "louvain":
        agrees = (
            nx.community.modularity(graph, ours) > nx.community.modularity(graph, theirs) - 0.01
        )
    else:
        agrees = all(abs(ours[node] - theirs[node]) < 1e-12 for node in graph)
    if not agrees:
        raise RuntimeError(f"the answers of {job} differ")
    return their_seconds, our_seconds


def main() -> None:
    """Prints a table of medians."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--edge-list", help="a file to use instead of the generated graph")
    options = parser.parse_args()

    print(f"| Job | NetworkX {nx.__version__} | sparsewarp | Times as fast |\n|---|--:|--:|--:|")
    with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as processes:
        for job in options.jobs:
            turns = [
                processes.submit(take_turn, job, options.edge_list) for _ in range(options.turns)
            ]
            theirs, ours = map(
                statistics.median, zip(*(turn.result() for turn in turns), strict=True)
            )
            note = f", scaled up from {SAMPLED_SOURCES} sources" if job == "betweenness" else ""
            print(
                f"| {job} | {theirs:.3g} s{note} | {ours:.3g} s | {theirs / ours:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
