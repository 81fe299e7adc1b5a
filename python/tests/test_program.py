"""The `sparsewarp` command, and tables that are the same as its own."""

import io
import signal
import subprocess
import sys

import pandas as pd
import pytest

import sparsewarp as sw

PROGRAM = [sys.executable, "-m", "sparsewarp"]
# No two paths tie, there is no cycle, and `a` cannot reach `z`.
EDGES = "source target weight\nz a 1\na b 2\nb c 3\na c 9\nc d 1\n"


def program(line):
    return subprocess.run(PROGRAM + line.split(), input=EDGES, capture_output=True, text=True)


TABLES = {
    "bfs - --source a": lambda graph: sw.bfs(graph, "a"),
    "sssp - --source a": lambda graph: sw.shortest_paths(graph, "a"),
    "sssp - --source a --target d": lambda graph: sw.route(graph, "a", "d"),
    "apsp - --with-ids": sw.all_pairs,
    "reach - --source c --source a": lambda graph: sw.reach(graph, ["c", "a"]),
    "spanning -": sw.spanning_forest,
    "order -": sw.topological_order,
    "triangles -": sw.triangles,
    "components -": sw.components,
    "cores -": sw.cores,
    "communities - --method leiden": sw.leiden,
    "pagerank -": sw.pagerank,
    "betweenness - --edges": sw.edge_betweenness,
    "hits -": sw.hits,
    "degrees -": sw.degrees,
    "recommend - --source z": lambda graph: sw.recommend(graph, "z"),
    "similar - --source z": lambda graph: sw.most_similar(graph, "z"),
}


@pytest.mark.parametrize("line", TABLES)
def test_a_table_is_the_commands(line):
    ours = TABLES[line](sw.read_graph(io.StringIO(EDGES))).to_pandas()
    ours = pd.read_csv(io.StringIO(ours.to_csv(index=ours.index.name is not None)))
    theirs = pd.read_csv(io.StringIO(program(line).stdout))
    if "level" in ours:
        ours["level"] = ours["level"].fillna(float("inf"))
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)


def test_the_exit_status_comes_through():
    assert program("--version").stdout == f"sparsewarp {sw.__version__}\n"
    assert program("bfs - --source nobody").returncode == 1
    assert "Usage: sparsewarp bfs" in (wrong := program("bfs")).stderr
    assert wrong.returncode == 2
    assert program("pagerank - --max-iterations 1").returncode == 3


def test_ctrl_c_ends_the_command_and_leaves_no_file(root, tmp_path):
    line = ["pagerank", root / "samples/karate.txt", "--iterations", str(10**15), "-o", "out.csv"]

    def heed_ctrl_c():
        """A shell's background jobs inherit it as ignored."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    options = {"stderr": subprocess.PIPE, "cwd": tmp_path, "preexec_fn": heed_ctrl_c}
    with subprocess.Popen(PROGRAM + line, **options) as running:
        try:
            assert b"34 vertices" in running.stderr.readline()
            running.send_signal(signal.SIGINT)
            assert running.wait(60) == -signal.SIGINT
        finally:
            running.kill()
    assert not list(tmp_path.iterdir())


def test_ptx_is_the_commands():
    assert sw.ptx("bfs_level", sm=80) == program("ptx bfs_level --sm 80").stdout
    assert sw.kernels() == program("ptx --list").stdout.split()
    with pytest.raises(ValueError, match="no kernel 'bfs'"):
        sw.ptx("bfs")
    with pytest.raises(ValueError, match="too old"):
        sw.ptx("bfs_level", sm=35)
