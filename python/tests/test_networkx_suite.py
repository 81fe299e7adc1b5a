"""NetworkX's own tests, from the installed package, against the back end."""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from sparsewarp._networkx.dispatch import ALGORITHMS
from sparsewarp._networkx.known_failures import KNOWN_FAILURES

MODULES = {
    "": "cluster core dag distance_measures efficiency link_prediction wiener",
    "bipartite": "basic",
    "centrality": "betweenness_centrality closeness_centrality degree_centrality "
    "eigenvector_centrality harmonic_centrality katz_centrality",
    "community": "label_propagation leiden louvain quality",
    "components": "attracting connected semiconnected strongly_connected weakly_connected",
    "link_analysis": "hits pagerank",
    "shortest_paths": "dense dense_numpy generic unweighted weighted",
    "traversal": "bfs",
    "tree": "mst recognition",
}

# No test of NetworkX's calls these in a way that we take. test_networkx_results.py does.
UNANSWERED = {"barycenter", "generic_bfs_edges"}


def test_networkx_passes_its_own_tests(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    modules = [
        ".".join(filter(None, ["networkx.algorithms", package, f"tests.test_{name}"]))
        for package, names in MODULES.items()
        for name in names.split()
    ]
    environment = os.environ | {
        "NETWORKX_TEST_BACKEND": "sparsewarp",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
    }
    options = [
        "-q",
        "--assert=plain",
        "-p",
        "no:cacheprovider",
        "-p",
        "networkx_calls",
        "--calls=calls.json",
    ]
    # One test has 500 random cases, which would take a minute. Those of its first seed stay.
    options += ["-k", "not use_bounds_on_off_consistency or -0]"]
    command = [sys.executable, "-m", "pytest", *options, "--pyargs", *modules]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr

    written = json.loads((tmp_path / "calls.json").read_text())
    counts = {name: Counter(written.get(name, {})) for name in sorted(ALGORITHMS)}
    counts["in all"] = sum(counts.values(), Counter())
    summary = ran.stdout.splitlines()[-1]
    with capsys.disabled():
        print(f"\nNetworkX's tests: {summary}\nCalls answered/left to NetworkX/declined:")
        rows = (f"{name} {n['answered']}/{n['left']}/{n['declined']}" for name, n in counts.items())
        print(*rows, sep=", ")

    assert {name for name, calls in counts.items() if not calls["answered"]} <= UNANSWERED
    assert re.findall(r"(\d+) xfailed", summary) == [str(len(KNOWN_FAILURES))]
    assert len(KNOWN_FAILURES) <= 15
