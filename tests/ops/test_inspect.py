import pytest

from project import kernel

HEAVY = """
extern "C" __global__ void __launch_bounds__(256) heavy(char flag, double* out, int3 at) {
  __shared__ float tile[5000];
  volatile int local[16];
  for (int i = 0; i < at.x; ++i) local[i] = out[i];
  tile[threadIdx.x] = flag;
  __syncthreads();
  out[at.x] = tile[at.y] + local[at.z];
}
"""


@pytest.mark.parametrize("arch, blocks", [("sm_75", 3), ("sm_90", 8)])
def test_resources_and_occupancy_need_no_gpu(project, arch, blocks):
    project.write("k.cu", HEAVY)
    project.run("warm", "k.cu", "--arch", arch)
    (figures,) = project.result("inspect", "k.cu", "--arch", arch)["kernels"]
    assert (figures["shared_bytes"], figures["stack_bytes"], figures["spill_bytes"]) == (20000, 64, 0)
    assert (figures["parameter_sizes"], figures["parameter_bytes"], figures["max_threads"]) == ([1, 8, 12], 28, 256)
    assert f"{blocks} blocks of 256 threads" in project.run("inspect", "k.cu", "--arch", arch).stdout


def test_spills_are_reported(project):
    project.write("k.cu", """extern "C" __global__ void k(volatile float* x) {
      float a[64];
      for (int i = 0; i < 64; ++i) a[i] = x[i];
      for (int i = 0; i < 64; ++i) x[i] = a[63 - i];
    }""")
    (figures,) = project.result("warm", "k.cu", "--arch", "80", "--maxrregcount=24")["kernels"]
    assert figures["registers"] == 24 and figures["spill_bytes"] > 100


def test_it_never_compiles(project):
    project.write("k.cu", kernel())
    assert [project.result("inspect", "k.cu")["status"] for _ in range(2)] == ["miss", "miss"]
    assert not project.cache.exists()


def test_the_reason_is_on_the_first_line(project):
    project.write("k.cu", kernel("$A$ + W"))
    project.run("compile", "k.cu", "--set", "A=1", "-DW=4")

    def first_line(*words):
        return project.run("inspect", "k.cu", *words).stdout.splitlines()[0]

    assert first_line("--set", "A=1", "-DW=4") == "k[A=1] for compute_75: hit"
    assert first_line("--set", "A=1", "-DW=8") == "k[A=1] for compute_75: miss: -DW=4 changed to -DW=8"
    assert first_line("--set", "A=2", "-DW=4") == "k[A=2] for compute_75: miss: A=1 changed to A=2"


def test_a_bare_architecture_shows_whichever_output_is_cached(project):
    project.write("k.cu", kernel())
    project.run("compile", "k.cu", "--arch", "compute_80,sm_90")
    results = project.json("inspect", "k.cu", "--arch", "80,90")["results"]
    assert [(result["arch"], result["status"]) for result in results] == [("compute_80", "hit"), ("sm_90", "hit")]


def test_dependencies(project):
    project.write("k.cu", kernel(before='#include "v.h"'))
    project.write("inc/v.h", "")
    project.run("compile", "k.cu", "-Iinc")
    result = project.result("inspect", "k.cu", "-Iinc")
    assert (result["dependencies"], result["not_found"]) == ([str(project / "inc/v.h")], [str(project / "v.h")])
    assert "    inc/v.h\n" in project.run("inspect", "k.cu", "-Iinc").stdout


def test_the_cache_and_its_keys(project):
    assert project.json("inspect")["results"] == []
    project.write("k.cu", kernel())
    stored = project.result("warm", "k.cu", "--arch", "80")
    assert [entry["arch"] for entry in project.json("inspect")["results"]] == ["compute_80", "sm_80"]
    assert stored["key"][:12] in project.run("inspect").stdout
    assert project.result("inspect", stored["key"][:8].upper())["kernels"] == stored["kernels"]
    assert "neither a file nor" in project.error("inspect", "0" * 32)


def test_builtins(project):
    assert "reduce" in [builtin["name"] for builtin in project.json("inspect", "--builtins")["builtins"]]
    assert "__global__" in project.run("inspect", "builtin:reduce", "--source").stdout


def test_a_bare_warm_builds_the_builtins_or_the_manifest(project):
    assert "reduce" in {result["name"] for result in project.json("warm", "--no-compile", code=4)["results"]}
    project.write("k.cu", kernel())
    project.write("gpukern.json", {"kernels": [{"name": "mine", "sources": ["k.cu"]}]})
    assert project.result("warm")["name"] == "mine"
