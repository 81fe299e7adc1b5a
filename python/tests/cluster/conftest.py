"""One cluster of three worker processes serves all these tests."""

import logging
import os
import signal

import dask
import pytest
from distributed import Client, LocalCluster

WORKERS = 3


@pytest.fixture(scope="package")
def started(tmp_path_factory):
    settings = {
        "temporary-directory": str(tmp_path_factory.mktemp("workers")),
        # A killed worker starts again without importing everything, and may take its time.
        "distributed.worker.multiprocessing-method": "forkserver",
        "distributed.deploy.lost-worker-timeout": "1h",
        # These only cost time.
        "distributed.worker.profile.enabled": False,
        "distributed.admin.system-monitor.interval": "1h",
        "distributed.admin.tick.interval": "1s",
        # It would drop an idle worker's copies, at moments that no test can foresee.
        "distributed.scheduler.active-memory-manager.start": False,
    }
    with (
        dask.config.set(settings),
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=None,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def client(started):
    started.wait_for_workers(WORKERS, timeout=120)
    return started


@pytest.fixture
def kill_at(client):
    """Makes a progress callback that kills the last worker at a step. Its nanny starts another."""
    processes = client.run(os.getpid)
    victim = max(processes)

    def callback_for(step):
        def kill(progress):
            if progress.step == step:
                os.kill(processes[victim], signal.SIGKILL)

        return kill

    yield callback_for
    assert victim not in client.nthreads()


@pytest.fixture
def received(client):
    """Lists, for each worker, the name and bytes of each result that it has got from another."""

    def since_last_call(dask_worker):
        log = dask_worker.transfer_incoming_log
        sizes = [(str(key), size) for transfer in log for key, size in transfer["keys"].items()]
        log.clear()
        return sizes

    client.run(since_last_call)
    return lambda: list(client.run(since_last_call).values())
