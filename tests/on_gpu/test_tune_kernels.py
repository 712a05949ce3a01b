"""`gpukern tune` on a GPU, and those who use its choices."""

import json
import shutil
import signal

from library_client import ask_library
from project import ROOT, wait_until

# A run takes the longer, the further A and B are from the best values for the size.
SOURCE = r"""
#include "pace.cuh"
extern "C" __global__ void k(float* data, int size) {
  const long long pause = PACE * (1 + abs($A$ - (size < 1000 ? 2 : 4)) + abs($B$ - 3));
  for (const long long start = clock64(); clock64() - start < pause;) {}
  data[threadIdx.x] = data[threadIdx.x] * 2 + 1;
}
extern "C" __global__ void plainly(float* data, int) { data[threadIdx.x] = data[threadIdx.x] * 2 + 1; }
"""

# The sound ones are the slowest.
FLAWED = r"""
__device__ int runs;
extern "C" __global__ void k(float* data, int size) {
  constexpr int flaw = $FLAW$;
  static_assert(flaw != 5);
  __shared__ volatile float room[flaw == 6 ? 2048 : 1];
  room[0] = 1;
  constexpr double pause = flaw == 0 ? 60000 : flaw == 9 ? 30000 : flaw == 3 ? 2e10 : 0;
  for (const long long start = clock64(); clock64() - start < pause;) {}
  if (flaw == 2) data[(1LL << 40) * size] = 1;
  if (flaw == 4) data[-1] = 1;
  if (flaw == 7 && atomicAdd(&runs, 1) >= 32) return;
  data[threadIdx.x] = data[threadIdx.x] * 2 + room[0] + (flaw == 1);
}
extern "C" __global__ void plainly(float* data, int) { data[threadIdx.x] = data[threadIdx.x] * 2 + 1; }
"""


def describe(project, params, source=SOURCE, launch=None, **fields):
    project.write("k.cu", source)
    project.write("pace.cuh", "#define PACE 20000\n")
    args = [{"type": "f32", "length": 32, "fill": "random", "expect": "reference"}, {"type": "int", "value": "size"}]
    launch = {"kernel": "k", "reference": "plainly", "sizes": 64, "grid": 1, "block": 32, "args": args,
              **(launch or {})}
    project.write("m.json", {"kernels": {"name": "k", "sources": "k.cu", "params": params, "launch": launch, **fields}})


def tunable(*values):
    return {"default": values[0], "tune": values}


def test_the_library_bench_and_a_bundle_use_the_choice_for_the_nearest_size(project, gpu):
    describe(project, {"A": tunable(1, 2, 3, 4), "B": 3}, launch={"sizes": [64, 4096]})
    table = project.run("tune", "m.json").stdout
    assert "k[B=3] at size 4K" in table and "best" in table and "default" in table and "m.tuning.json" in table
    choices = json.loads((project / "m.tuning.json").read_text())["choices"]
    assert [(one["device"], one["size"], one["values"]) for one in choices] == [
        (gpu["name"], 64, {"A": "2"}), (gpu["name"], 4096, {"A": "4"})]

    results = project.json("bench", "m.json", "--size", "100,2000")["results"]
    assert [(one["params"]["A"], one["tuned"], one["verified"]) for one in results] == [
        ("2", True, True), ("4", True, True)]
    assert project.result("bench", "m.json", "--size", "100", "--no-tuning")["params"]["A"] == "1"

    project.run("warm", "m.json", "-o", "app.gpkb")
    for source in ("m.json", "app.gpkb"):
        questions = [{"source": source, "device": 0, "size": size} for size in (100, 2000, None)]
        assert ask_library(project, *questions, params=["A"]) == (["2", "4", "4"], "")

    elsewhere = project.write("other.json", (project / "m.tuning.json").read_text().replace(gpu["name"], "Another GPU"))
    project.run("warm", "m.json", "--tuning", elsewhere, "--arch", "native", "-o", "other.gpkb")
    assert ask_library(project, {"source": "other.gpkb", "device": 0}, params=["A"]) == (["1"], "")
    assert project.result("bench", "m.json", "--size", "100", "--tuning", elsewhere)["params"]["A"] == "1"

    project.write("pace.cuh", "#define PACE 10000\n")
    done = project.run("bench", "m.json", "--size", "100", "--json")
    assert json.loads(done.stdout)["results"][0]["params"]["A"] == "1" and "pace.cuh changed" in done.stderr


def test_a_flawed_variant_is_rejected_and_the_rest_go_on(project):
    describe(project, {"FLAW": tunable(*range(11))}, FLAWED, launch={"block": "FLAW == 8 ? 2048 : 32"},
             where="FLAW != 10", budget={"shared_bytes": 1024})
    done = project.run("tune", "m.json", "--kernel-timeout", "0.5", "--json")
    (result,) = json.loads(done.stdout)["results"]
    variants = {int(one["params"]["FLAW"]): one for one in result["variants"]}
    assert [variants[flaw]["outcome"] for flaw in range(10)] == [
        "timed", "wrong_answer", "failed", "failed", "failed", "not_built", "over_budget", "wrong_answer",
        "device_limit", "timed"]
    assert "faulted" in variants[2]["error"] and "did not finish" in variants[3]["error"]
    assert result["best"]["params"] == {"FLAW": "9"} and result["best"]["finalist"]
    assert (result["counts"]["space"], result["counts"]["constraint"], result["counts"]["measured"]) == (11, 1, 7)
    assert "k[FLAW=1] is rejected: wrong answer" in done.stderr


def test_with_no_right_variant_nothing_is_stored(project):
    describe(project, {"FLAW": tunable(1, 7)}, FLAWED)
    assert "no variant can be chosen" in project.error("tune", "m.json", code=1)
    assert not (project / "m.tuning.json").exists()


def test_tune_holds_a_variant_to_the_defaults_reference_and_bench_to_its_own(project):
    describe(project, {"A": [1, 2], "B": 3}, SOURCE.replace("* 2 + 1", "* 2 + $A$"))
    result = project.result("tune", "m.json", "--no-store")
    assert result["best"]["params"]["A"] == "1" and result["counts"]["wrong_answer"] == 1
    assert [one["verified"] for one in project.json("bench", "m.json")["results"]] == [True, True]


def test_a_launch_that_leaves_output_unwritten_never_wins(project):
    describe(project, {"A": 2, "B": 3, "BLOCK": tunable(32, 16, 8)}, launch={"block": "BLOCK"})
    result = project.result("tune", "m.json", "--no-store")
    assert result["best"]["params"]["BLOCK"] == "32" and result["counts"]["wrong_answer"] == 2
    assert "wrong answer" in project.error("tune", "m.json", "--set", "BLOCK=16", code=1)


def test_a_variant_with_other_buffers_is_held_to_its_own_reference(project):
    args = [{"type": "f32", "length": "BLOCK", "fill": "random", "expect": "reference"},
            {"type": "int", "value": "size"}]
    describe(project, {"A": 2, "B": 3, "BLOCK": tunable(32, 16, 8)}, launch={"block": "BLOCK", "args": args})
    assert project.result("tune", "m.json", "--no-store")["counts"]["timed"] == 3


def describe_without_expect(project, params, source=SOURCE, length=32):
    describe(project, params, source)
    manifest = json.loads((project / "m.json").read_text())
    launch = manifest["kernels"]["launch"]
    del launch["reference"], launch["args"][0]["expect"]
    launch["args"][0]["length"] = length
    project.write("m.json", manifest)


def test_with_no_expect_a_variant_is_held_to_the_default(project):
    describe_without_expect(project, {"FLAW": tunable(0, 1, 9)}, FLAWED)
    result = project.result("tune", "m.json")
    assert result["verified"] and result["best"]["params"] == {"FLAW": "9"} and result["counts"]["wrong_answer"] == 1

    describe_without_expect(project, {"A": tunable(1, 2), "B": 3}, length="32 * A")
    assert "no answer can be checked" in project.error("tune", "m.json")
    assert not project.result("tune", "m.json", "--no-store")["verified"]


def test_launches_that_the_driver_refuses_are_their_variants_own_fault(project):
    describe(project, {"N": tunable(3, 5, 6, 7, 1)}, """
        #if __CUDA_ARCH__ >= 900
        #define SHAPE __cluster_dims__($N$)
        #else
        #define SHAPE
        #endif
        extern "C" __global__ void SHAPE k(float* data, int) { data[threadIdx.x] = $N$ == 1; }""",
             launch={"reference": "k"})
    manifest = json.loads((project / "m.json").read_text())
    del manifest["kernels"]["launch"]["reference"]
    manifest["kernels"]["launch"]["args"][0]["expect"] = 1
    project.write("m.json", manifest)
    assert project.result("tune", "m.json", "--no-store")["best"]["params"] == {"N": "1"}
    assert "N=3" in project.error("bench", "m.json", code=1)

    project.write("k.cu", """extern "C" __global__ void k(float* data, int size) {
      volatile char room[$N$ == 1 ? 1 : $N$ * 150000];
      room[size % sizeof room] = 1;
      data[threadIdx.x] = room[size % sizeof room];
    }""")
    assert "stack" in project.error("bench", "m.json", "--set", "N=5", code=1)


def test_where_launches_block_nothing_is_chosen(project):
    describe(project, {"A": tunable(1, 2), "B": 3})
    project.env["CUDA_LAUNCH_BLOCKING"] = "1"
    assert "launches block" in project.error("tune", "m.json", code=3)
    assert not (project / "m.tuning.json").exists()


def test_a_stored_choice_outside_the_space_stays_unless_it_is_beaten(project):
    describe(project, {"A": tunable(1, 2, 3, 4), "B": 3})
    project.run("tune", "m.json")
    before = (project / "m.tuning.json").read_text()
    assert "none here beats it" in project.run("tune", "m.json", "--set", "A=4").stdout
    assert (project / "m.tuning.json").read_text() == before


def test_it_resumes_after_being_killed(project):
    project.env["GPUKERN_CACHE_DIR"] = str(project.cache)
    describe(project, {"A": tunable(1, 2, 3, 4), "B": tunable(1, 3)})
    project.write("pace.cuh", "#define PACE 5000000\n")
    with project.start("tune", "m.json") as tuning:
        wait_until(lambda: any(log.stat().st_size > 80 for log in project.cache.glob("unfinished-tuning/*")))
        tuning.send_signal(signal.SIGKILL)
        tuning.communicate()  # It returns once the children have gone too.
    result = project.result("tune", "m.json")
    assert sum(one["resumed"] for one in result["variants"]) >= 2
    assert result["best"]["params"] == {"A": "2", "B": "3"}
    assert list(project.cache.glob("unfinished-tuning/*")) == []


def test_a_large_space_is_searched_in_part_and_within_the_budget(project):
    describe(project, {"A": tunable(*range(12, 0, -1)), "B": tunable(*range(12, 0, -1))})
    result = project.result("tune", "m.json", "--seed", "3")
    assert result["strategy"] == "search" and result["counts"]["measured"] <= 36
    assert result["best"]["params"] == {"A": "2", "B": "3"}

    result = project.result("tune", "m.json", "--exhaustive", "--budget", "0.001")
    assert result["out_of_time"] and result["counts"]["timed"] == 2
    assert result["best"]["stored"] and result["best"]["params"] == {"A": "2", "B": "3"}


def test_the_example_has_no_tune_and_is_tuned_all_the_same(project):
    shutil.copytree(ROOT / "share/examples/bench", project.folder, dirs_exist_ok=True)
    result = project.result("tune", "gpukern.json", "--size", "2K")
    assert result["tuned"] == ["ROWS"] and result["default"]["params"]["ROWS"] == "4" and result["counts"]["timed"] == 3
    assert project.result("bench", "gpukern.json", "--size", "1K")["params"] == result["best"]["params"]
