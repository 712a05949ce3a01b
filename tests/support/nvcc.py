"""An oracle: nvcc itself. A test that asks it is skipped where it is missing."""

import shutil
import subprocess

import pytest

from project import DATA


def run_nvcc(*words):
    places = f"{DATA}/cuda-13.0/bin:/usr/local/cuda/bin"
    nvcc = shutil.which("nvcc", path=places) or shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    done = subprocess.run([nvcc, *map(str, words)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nvcc_ptx(path, *options):
    return run_nvcc("-ptx", "-arch=compute_75", *options, path, "-o", "-")
