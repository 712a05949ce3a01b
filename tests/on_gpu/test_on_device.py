"""Runs the C++ tests of this folder, as they are and under compute-sanitizer."""

import shutil
import subprocess

import pytest

from project import BUILD

TESTS = BUILD / "tests" / "gpu_tests"


def run(project, *command):
    done = subprocess.run(command, env=project.env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    assert "Status: SUCCESS" in done.stdout


def test_the_library(project):
    run(project, TESTS, "--test-suite-exclude=large")


def test_more_than_2_to_the_32_elements(project, gpu):
    if gpu["memory_bytes"] < 12 << 30:
        pytest.skip("the GPU has less than 12 GiB")
    run(project, TESTS, "--test-suite=large")


@pytest.mark.parametrize("tool, left_out", [("memcheck", ""), ("racecheck", ",chunks,streams")])
def test_the_sanitizer_finds_nothing(project, tool, left_out):
    sanitizer = shutil.which("compute-sanitizer") or pytest.skip("compute-sanitizer is not installed")
    run(project, sanitizer, "--tool", tool, "--error-exitcode", "9", TESTS,
        "--test-suite-exclude=large,timer,occupancy" + left_out)
