"""A budget holds for PTX and LTO IR too, by the cubin for the same architecture."""

import pytest

from library_client import ask_library
from project import kernel

TILED = 'extern "C" __global__ void tiled(int* p) { __shared__ int t[300]; t[*p] = 1; *p = t[p[1]]; }'


def describe(project, source, **fields):
    project.write("k.cu", source)
    project.write("gpukern.json", {"kernels": {"name": "k", "sources": "k.cu", **fields}})


@pytest.mark.parametrize("words", [[], ["--arch=compute_80"], ["--emit=ltoir"], ["--no-cache"]])
def test_no_bundle_is_written_for_a_kernel_over_its_budget(project, words):
    describe(project, TILED, budget={"shared_bytes": 400})
    for _ in range(2):
        assert "1200 shared_bytes, over its budget of 400" in project.error("warm", *words, "-o", "a.gpkb", code=1)
    assert not (project / "a.gpkb").exists()


def test_cached_ptx_is_no_hit_until_its_budget_is_checked(project):
    describe(project, TILED)
    unchecked = project.ptx("gpukern.json")
    describe(project, TILED, budget={"shared_bytes": 1200})
    assert "checked on the cubin for sm_75" in project.error("compile", "gpukern.json", "--no-compile", code=4)
    assert [project.status("gpukern.json") for _ in range(2)] == ["compiled", "hit"]
    done = project.run("compile", "gpukern.json", "-o", "-")
    assert done.stdout == unchecked and "warning" not in done.stderr

    describe(project, TILED, budget={"shared_bytes": 1199})
    project.run("inspect", "gpukern.json", "--arch=compute_75", code=1)
    (answer,), _ = ask_library(project, {"source": "gpukern.json", "arch": "compute_75"}, params=[])
    assert "over its budget of 1199" in answer


def test_ptx_that_does_not_assemble_cannot_keep_a_budget(project):
    describe(project, kernel("elsewhere()", "__device__ int elsewhere();"), budget={"registers": 32})
    message = project.error("warm", code=1)
    assert "checked on the cubin for sm_75" in message and "elsewhere" in message


@pytest.mark.parametrize("words", [[], ["--emit=ltoir"]])
def test_a_bundle_brings_the_cubin_by_which_its_budget_is_checked(project, words):
    describe(project, TILED, budget={"shared_bytes": 1200})
    project.run("warm", *words, "-o", "a.gpkb", "--cache-dir", "elsewhere")
    project.run("warm", "a.gpkb")
    assert project.json("warm", *words, "--no-compile")["hits"] == 1
