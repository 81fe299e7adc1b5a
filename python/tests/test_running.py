"""Threads, signals, progress, devices and forks."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tqdm import tqdm

import sparsewarp as sw

ENDLESS = 10**15
GRID = """
        import sparsewarp as sw
        graph = sw.Graph.from_edges(*sw.generate.grid(100, 100))
"""


def test_importing_loads_nothing_optional_and_starts_nothing(python):
    code = """
        import os, sys, numpy
        threads = os.listdir("/proc/self/task")
        import sparsewarp
        assert os.listdir("/proc/self/task") == threads
        print({"dask", "networkx", "pandas", "scipy", "sklearn"} & set(sys.modules))
    """
    assert python(code) == "set()\n"


def test_another_thread_runs_during_a_job_and_ctrl_c_stops_it(python):
    code = f"""{GRID}
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sw.set_threads(1)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            sw.pagerank(graph, iterations={ENDLESS})
        except KeyboardInterrupt:
            print("the only thread is free:", sw.components(graph).count)
    """
    assert python(code) == "the only thread is free: 1\n"


def test_ctrl_c_does_not_wait_for_a_job_that_is_stuck(python):
    code = """
        import os, signal, threading, sparsewarp as sw
        signal.signal(signal.SIGINT, signal.default_int_handler)
        class Stuck:
            def read(self, size):
                os.kill(os.getpid(), signal.SIGINT)
                threading.Event().wait()
        try:
            sw.read_graph(Stuck())
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert python(code) == "interrupted\n"


@pytest.mark.parametrize("job", ["sw.read_graph(Busy())", "sw.htp(Busy(), [1, 2], 1)"])
def test_ctrl_c_in_code_that_a_job_calls_leaves_nothing_running(python, job):
    code = f"""
        import os, signal, time, sparsewarp as sw
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(100)
        sw.set_threads(1)
        class Busy:
            shape = 2, 4
            def read(self, _):
                os.kill(os.getpid(), signal.SIGINT)
                while True:
                    time.sleep(0.001)
            matvec = rmatvec = read
        try:
            {job}
        except KeyboardInterrupt:
            print(sw.soft_threshold(3, 1))
    """
    assert python(code) == "2.0\n"


def test_code_that_a_job_calls_may_run_a_job(python):
    code = f"""{GRID}
        sw.set_threads(1)
        class Lines:
            left = 1
            def read(self, size):
                self.left -= 1
                return b"" if self.left else b"0 %d" % sw.bfs(graph, 0).reached
        print(sw.read_graph(Lines()).ids.tolist(), sw.threads())
    """
    assert python(code) == "[0, 10000] 1\n"


def test_threads_share_a_graph(karate):
    with ThreadPoolExecutor(6) as pool:
        levels = list(pool.map(lambda source: sw.bfs(karate, source).levels, karate.ids))
    assert np.array_equal(levels, sw.all_pairs(karate).distances)


def test_progress_ends_with_the_last_report(karate, device):
    reports = []
    ranks = sw.pagerank(karate, device=device, progress=reports.append)
    assert (reports[-1].step, reports[-1].residual) == (ranks.iterations, ranks.residual)


def test_a_tqdm_bar_is_filled(karate):
    tqdm.monitor_interval = 0
    with tqdm(file=io.StringIO()) as bar:
        sw.betweenness(karate, progress=bar)
        assert (bar.n, bar.total) == (34, 34)


def test_an_exception_from_progress_cancels_the_job(karate):
    with pytest.raises(ZeroDivisionError):
        sw.pagerank(karate, iterations=ENDLESS, progress=lambda report: report.step / 0)


def test_a_graph_keeps_its_upload_and_a_device_its_kernels():
    graph = sw.Graph.from_edges(*sw.generate.grid(20, 20))
    counts = [sw.activity("sim:80")]
    for _ in range(2):
        sw.pagerank(graph, iterations=1, device="sim:80")
        counts.append(sw.activity("sim:80"))
    before, first, second = counts
    assert first.bytes_uploaded - before.bytes_uploaded >= 4 * graph.edge_count
    assert second.bytes_uploaded - first.bytes_uploaded < graph.edge_count
    assert second.modules == first.modules
    assert second.launches > first.launches


def test_jobs_work_in_a_child_and_a_grandchild_of_fork(python):
    code = f"""{GRID}
        import os, signal
        sw.set_threads(3)
        expected = sw.pagerank(graph).scores
        for generation in range(2):
            if child := os.fork():
                os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            signal.alarm(100)
            assert (sw.pagerank(graph).scores == expected).all()
            assert sw.leiden(sw.Graph.from_edges(*sw.generate.kronecker(12))).count > 1
            print(sw.threads(), flush=True)
    """
    assert python(code) == "3\n3\n"


@pytest.fixture
def stand_in(root, tmp_path):
    """An environment in which the NVIDIA driver is the one that forwards to the simulator."""
    target = root / os.environ.get("CARGO_TARGET_DIR", "target")
    library = target / "release/deps/libstand_in_driver.so"
    if not library.exists():
        pytest.skip("`cargo test --release` builds the stand-in driver")
    shutil.copy(library, tmp_path / "libcuda.so.1")
    return {**os.environ, "LD_LIBRARY_PATH": str(tmp_path)}


def test_cuda_works_and_after_a_fork_says_what_to_do(python, stand_in):
    code = """
        import ctypes, os, sparsewarp as sw
        graph = sw.Graph.from_edges([0, 1], [1, 2])
        print(sw.devices(), sw.bfs(graph, 0, device="cuda").levels, flush=True)
        assert sw.activity("cuda:0").launches > 0
        if child := os.fork():
            os._exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        # The real driver refuses to start in such a child.
        ctypes.CDLL("libcuda.so.1").stand_in_configure(b"refuse=cuInit")
        assert sw.activity("auto").launches == 0
        print(sw.bfs(graph, 0).levels, sw.fallback_reason())
        try:
            sw.bfs(graph, 0, device="cuda")
        except sw.DeviceError as error:
            print(error)
    """
    parent, automatic, explicit = python(code, stand_in).splitlines()
    assert parent == "['cpu', 'cuda:0'] [0 1 2]"
    assert automatic.startswith("[0 1 2] the CUDA driver could not start")
    assert 'start processes by "spawn"' in explicit
