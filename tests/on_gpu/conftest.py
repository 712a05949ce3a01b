"""Every test of this folder needs a GPU, and is reported as skipped without one."""

import fcntl
import json

import pytest

from application import Application
from c_interface import Library
from project import BUILD, Project


@pytest.fixture(scope="session")
def first_device(tmp_path_factory):
    done = Project(tmp_path_factory.mktemp("devices")).run("inspect", "--devices", "--json", code=None)
    answer = json.loads(done.stdout)
    if done.returncode == 3:
        pytest.skip("no GPU: " + answer["error"])
    return answer["devices"][0]


@pytest.fixture(autouse=True)
def gpu(first_device, project):
    """The device, for one test at a time. Compiled kernels are kept with the build."""
    project.env["GPUKERN_CACHE_DIR"] = str(BUILD / "gpu-test-cache")
    with open(BUILD / "gpu-test.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield first_device


@pytest.fixture
def numpy():
    return pytest.importorskip("numpy")


@pytest.fixture
def application():
    running = Application()
    yield running
    running.end()


@pytest.fixture
def library(project):
    opened = Library(project)
    yield opened
    opened.c.gpukern_cache_close(opened.cache)
