import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import sparsewarp as sw

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT


@pytest.fixture(params=["cpu", "sim"])
def device(request):
    return request.param


@pytest.fixture
def karate():
    return sw.read_graph(ROOT / "samples/karate.txt", directed=False)


@pytest.fixture(scope="session")
def python():
    """Runs code in a new interpreter, and gives what it prints. A hang fails the test."""

    def run(code, env=None):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
