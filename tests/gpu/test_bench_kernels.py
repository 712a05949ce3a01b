"""`gpukern bench` on a manifest's kernels."""

import csv
from xml.etree import ElementTree

from npy import npy
from project import ROOT

SOURCE = r"""
__global__ void scale(float* data, float factor, int length) {
  extern __shared__ float staged[];
  if (threadIdx.x < length) data[threadIdx.x] = (staged[threadIdx.x] = data[threadIdx.x]) * factor;
}
__global__ void once(float* data, float, int) { if (atomicAdd(data + threadIdx.x, 1) != 0) __trap(); }
__global__ void faults(float* data, float, int length) { data[(1LL << 40) * length] = 1; }
__global__ void dawdles(float*, float, int) { for (long long start = clock64(); clock64() - start < 2e10;) {} }
template <typename T> __global__ void pair(T* out, int2 both) { *out = both.x - both.y; }
"""


def entry(name, kernel="scale", data=None, launch=None, **fields):
    args = [{"name": "data", "type": "f32", **(data or {"fill": [1, 2, 3], "expect": [2.5, 5, 7.5]})},
            {"type": "f32", "value": 2.5}, {"type": "int", "value": 3}]
    launch = {"kernel": kernel, "grid": 1, "block": 3, "shared_bytes": 12, "args": args, **(launch or {})}
    return {"name": name, "sources": ["k.cu"], "launch": launch, **fields}


def bench(project, *entries, words=(), code=0):
    project.write("k.cu", SOURCE)
    project.write("m.json", {"kernels": entries})
    return {result["op"]: result for result in project.json("bench", "m.json", *words, code=code)["results"]}


def test_the_example(project):
    results = project.json("bench", ROOT / "share/examples/bench/gpukern.json", "--size", "33,1K")["results"]
    assert [(one["params"]["ROWS"], one["size"]) for one in results] == [
        (rows, size) for rows in ("4", "8", "32") for size in (33, 1024)]
    assert all(one["verified"] and one["gb_per_s"] > 0 for one in results)


def test_of_several_architectures_the_one_that_runs_is_taken(project):
    for words in (["--arch", "all"], ["--arch", "compute_75"]):
        assert bench(project, entry("k"), words=words)["k"]["verified"]


def test_ways_to_give_arguments_and_answers(project, gpu):
    project.write("in_3.npy", npy([2, 4, 8]))
    project.write("out.npy", npy([5, 10, 20]))
    results = bench(
        project,
        entry("files", data={"fill": {"file": "in_$size$.npy"}, "expect": {"file": "out.npy"}}, launch={"sizes": 3}),
        entry("tolerant", data={"length": 3, "fill": 1, "expect": 2.4, "tolerance": {"absolute": 0.2}}),
        entry("roomy", launch={"shared_bytes": gpu["shared_bytes_per_block_opt_in"], "flops": 3}),
        entry("restored", "once", data={"length": 3, "expect": 1}),
        entry("template", "pair<$T$>", names=["pair<$T$>"], params={"T": {"type": "dtype", "default": "i64"}, "X": 9},
              launch={"args": [{"type": "$T$", "length": 1, "expect": {"value": "X - 2"}},
                               {"type": "int", "value": ["X", 2]}]}),
        entry("unchecked", data={"length": 3, "fill": "random"}))
    assert all(result["time_us"] > 0 for result in results.values())
    assert [result["verified"] for result in results.values()] == [True] * 5 + [None]
    assert results["roomy"]["gflop_per_s"] > 0


def test_a_kernel_that_is_wrong_faults_hangs_or_does_not_compile_fails_alone(project):
    results = bench(
        project, entry("wrong", data={"fill": [1, 2, 3], "expect": [2.5, 5, 7]}), entry("faults", "faults"),
        entry("hangs", "dawdles"), entry("broken", defines={"staged": "1"}), entry("good"),
        words=("--kernel-timeout", "0.5"), code=1)
    assert "data[2] is 7.5, not 7" in results["wrong"]["error"]
    assert "CUDA_ERROR_" in results["faults"]["error"]
    assert "--kernel-timeout" in results["hangs"]["error"]
    assert [(result["verified"], result["time_us"] is not None) for result in results.values()] == (
        [(False, False)] * 4 + [(True, True)])


def test_a_launch_that_does_not_fit_its_kernel_says_why(project):
    mistakes = {
        "one of ": entry("a", "scael"),
        "has 3 parameters, but the launch gives 0": entry("b", launch={"args": []}),
        "has 8 bytes, but the argument data has 4": entry("c", data={"value": 1}),
        "2048 threads": entry("d", launch={"block": [1024, 2]}),
        "bytes of shared memory": entry("e", launch={"shared_bytes": 1 << 20}),
        "has 4 elements, but its list has 3": entry("f", data={"length": 4, "fill": [1, 2, 3]}),
        "absent.npy": entry("g", data={"fill": {"file": "absent.npy"}}),
    }
    for words, result in zip(mistakes, bench(project, *mistakes.values(), code=2).values(), strict=True):
        assert words in result["error"]


def test_a_name_stays_text_in_csv_and_svg(project):
    name = '=<a>&"b",c'
    bench(project, entry(name, launch={"bytes": 24}))
    (row,) = csv.DictReader(project.run("bench", "m.json", "--csv", "--plot", "a.svg").stdout.splitlines())
    assert row["op"] == "'" + name
    assert name + " f32" in [label.text for label in ElementTree.parse(project / "a.svg").findall("{*}text")]
