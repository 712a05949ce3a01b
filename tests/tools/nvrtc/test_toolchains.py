"""Finding NVRTC, and choosing a release for each architecture."""

import subprocess
from pathlib import Path

import pytest

from project import kernel

REQUIRED = [70, 72, 75, 80, 86, 87, 89, 90, 100, 120]


@pytest.fixture(autouse=True)
def source(project):
    project.write("k.cu", kernel())


def test_all_uses_both_releases_and_stores_both_outputs(project, nvrtc12, nvrtc13):
    done = project.run("warm", "k.cu", "--arch", "all")
    assert "warning" not in done.stderr
    releases = {r["arch"]: r["nvrtc"] for r in project.json("warm", "k.cu", "--arch", "all", "--no-compile")["results"]}
    assert {f"sm_{number}" for number in REQUIRED} <= set(releases)
    assert (releases["sm_70"], releases["sm_110"]) == ("12.9", nvrtc13["version"])
    assert project.json("compile", "k.cu", "--arch", "all", "--no-compile")["hits"] == len(releases)


def test_all_major(project, nvrtc12, nvrtc13):
    results = project.json("inspect", "k.cu", "--arch", "all-major")["results"]
    assert [result["arch"] for result in results] == [f"sm_{number}" for number in range(70, 130, 10)]


def test_all_says_in_one_line_what_cuda_13_leaves_out(project, nvrtc13):
    (line,) = project.run("inspect", "k.cu", "--arch", "all", "--nvrtc", nvrtc13["path"]).stderr.splitlines()
    assert "70 and 72" in line and "12.9" in line


@pytest.mark.parametrize("arch", ["sm_70", "70-90"])
def test_an_unsupported_architecture_names_the_releases_that_build_it(project, nvrtc13, arch):
    assert "12.0 to 12.9" in project.error("compile", "k.cu", "--arch", arch, "--nvrtc", nvrtc13["path"], code=3)


def test_the_first_named_release_that_can_builds(project, nvrtc12, nvrtc13):
    folder = Path(nvrtc12["path"]).parents[1]
    results = project.json("compile", "k.cu", "--arch", "80,110", "--nvrtc", f"{folder}:{nvrtc13['path']}")["results"]
    assert [result["nvrtc"] for result in results] == ["12.9", nvrtc13["version"]]


@pytest.mark.parametrize("place, phrase", [("absent", "no NVRTC at"), (".", "no NVRTC at"), ("k.cu", "k.cu")])
def test_a_named_nvrtc_that_is_none(project, place, phrase):
    assert phrase in project.error("compile", "k.cu", "--nvrtc", place, code=3)


def test_nvrtc_without_its_builtins(project):
    project.write("empty.c", "")
    (project / "lib").mkdir()
    subprocess.run(["cc", "-shared", "-o", "lib/libnvrtc.so.13", "empty.c"], cwd=project.folder, check=True)
    assert "libnvrtc-builtins" in project.error("compile", "k.cu", "--nvrtc", ".", code=3)

    project.env["CUDA_HOME"] = str(project.folder)
    assert "libnvrtc-builtins" in project.run("compile", "k.cu").stderr


def test_a_pip_wheel_is_found(project, nvrtc12):
    wheel = project / "venv/lib/python3.11/site-packages/nvidia/cuda_nvrtc"
    wheel.mkdir(parents=True)
    (wheel / "lib").symlink_to(Path(nvrtc12["path"]).parent)
    project.env = {"VIRTUAL_ENV": str(project / "venv"), "GPUKERN_CACHE_DIR": str(project.cache)}
    assert project.result("compile", "k.cu")["nvrtc"] == "12.9"


def test_no_default_includes(project):
    project.write("k.cu", kernel(before="#include <cuda_fp16.h>"))
    assert "cuda_fp16.h" in project.error("compile", "k.cu", "--no-default-includes", code=1)
