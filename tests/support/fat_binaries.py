"""Reads fat binaries with NVIDIA's cuobjdump."""

import re
import shutil

import pytest

from building import call
from project import DATA


def cuobjdump(project, *words):
    program = shutil.which("cuobjdump", path=DATA / "cuobjdump/bin") or shutil.which("cuobjdump")
    return call(project, program or pytest.skip("cuobjdump is not installed"), *words)


def images(project, path):
    found = re.findall(r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)", cuobjdump(project, path))
    return sorted(("sm_" if kind == "elf" else "compute_") + arch for kind, arch in found)


def ptxas_options(project, path):
    """The words that go with each PTX."""
    return [line.split() for line in re.findall(r"ptxasOptions =(.*)", cuobjdump(project, path))]
