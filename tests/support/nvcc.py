"""An oracle: nvcc itself. A test that asks it is skipped where it is missing."""

import re
import shutil
import subprocess

import pytest

from project import DATA

# nvcc then leaves out its implicit header, and a small program compiles several times as fast.
BARE = ("-D__CUDA_RUNTIME_H__", "-D__global__=__attribute__((global))", "-D__device__=__attribute__((device))")


def nvcc_path():
    places = f"{DATA}/cuda-13.0/bin:/usr/local/cuda/bin"
    return shutil.which("nvcc", path=places) or shutil.which("nvcc") or pytest.skip("nvcc is not installed")


def run_nvcc(*words, **options):
    done = subprocess.run([nvcc_path(), *map(str, words)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def nvcc_ptx(path, *options):
    return run_nvcc("-ptx", "-arch=compute_75", *options, path, "-o", "-")


def without_module_ids(ptx):
    """An internal symbol holds a hash of the source's path, and perhaps a process id, in a name that has its length."""
    pieces, start = [], 0
    for name in re.finditer(r"(\d\d)(_GLOBAL__N__|_INTERNAL_)[0-9a-f]{8}_", ptx):
        if name.start() >= start:
            pieces += [ptx[start:name.start()], name[2]]
            start = name.start(2) + int(name[1])
    return "".join(pieces) + ptx[start:]
