"""`gpukern bench` on a manifest's kernels."""

import csv
import json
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
__global__ void talks(float*, float, int) { if (threadIdx.x == 0) printf("hello\n"); }
__global__ void underruns(float* data, float, int) { data[-1] = 1; }
__global__ void copies(const int* from, int* to) { to[threadIdx.x] = from[threadIdx.x]; }
__device__ int runs;
__global__ void tires(float* data, float, int) { if (atomicAdd(&runs, 1) < 3) data[threadIdx.x] = 1; }
__global__ void adds(double* data, int length) { for (int i = threadIdx.x; i < length; i += 1024) data[i] += 1; }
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
    assert results["faults"]["error"].startswith("the kernel faulted: ")
    assert "CUDA_ERROR_" in results["faults"]["error"] and "compute-sanitizer" in results["faults"]["error"]
    assert "--kernel-timeout" in results["hangs"]["error"]
    assert [(result["verified"], result["time_us"] is not None) for result in results.values()] == (
        [(False, False)] * 4 + [(True, True)])


def test_what_a_kernel_prints_stays_out_of_the_results(project):
    project.write("k.cu", SOURCE)
    project.write("m.json", {"kernels": [entry("k", "talks", data={"length": 3})]})
    done = project.run("bench", "m.json", "--json")
    assert json.loads(done.stdout)["results"][0]["time_us"] > 0
    assert "hello" in done.stderr


def test_a_constant_fill_is_restored_to_its_last_element(project):
    args = [{"type": "f64", "length": "size", "fill": 0.1, "expect": 1.1}, {"type": "int", "value": "size"}]
    adds = entry("k", "adds", launch={"block": 1024, "sizes": 300_001, "args": args})
    assert bench(project, adds, words=("--l2", "warm"))["k"]["verified"]


def test_a_stray_write_a_later_wrong_answer_and_a_bad_reference_are_each_named(project):
    by_reference = {"fill": [1, 2, 3], "expect": "reference"}
    buffers = [{"name": name, "type": "int", "length": 2} for name in ("from", "to")]
    mistakes = {
        "the kernel wrote past the end of to": entry("a", "copies", launch={"args": buffers}),
        "the kernel wrote before the start of data": entry("b", "underruns"),
        "wrong answer in the last run": entry("c", "tires", data={"length": 3, "expect": 1}),
        "in the reference: the kernel faulted": entry("d", data=by_reference, launch={"reference": "faults"}),
        "wrong answer, going by the reference": entry("e", data=by_reference, launch={"reference": "tires"}),
    }
    for words, result in zip(mistakes, bench(project, *mistakes.values(), code=1).values(), strict=True):
        assert result["error"].startswith(words)
        assert (result["verified"], result["time_us"]) == (False, None)


def test_a_size_that_the_launch_cannot_take_fails_alone(project):
    project.write("k.cu", SOURCE)
    project.write("m.json", {"kernels": [entry("k", launch={"sizes": [0, 3], "grid": "ceil_div(size, 3)"})]})
    empty, full = project.json("bench", "m.json", code=2)["results"]
    assert "launch.grid: 0 is out of range" in empty["error"] and full["verified"]


def test_a_plot_with_no_rate_is_refused_before_anything_runs(project):
    project.write("k.cu", SOURCE)
    project.write("m.json", {"kernels": [entry("k")]})
    answer = project.json("bench", "m.json", "--plot", "a.svg", code=2)
    assert list(answer) == ["error"] and '"bytes" or "flops"' in answer["error"]


def test_a_launch_that_does_not_fit_its_kernel_says_why(project):
    mistakes = {
        "no kernel called 'scael'; it has ": entry("a", "scael"),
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


def test_ptx_that_the_driver_cannot_assemble_is_the_kernels_fault(project):
    project.write("k.cu", '__global__ void k() { asm volatile("no_such_instruction;"); }')
    project.write("m.json", {"kernels": {"name": "k", "sources": "k.cu", "launch": {"grid": 1, "block": 1}}})
    assert "what the assembler finds wrong" in project.error("bench", "m.json", "--arch", "compute_75", code=1)


def test_any_text_reaches_the_plot_and_the_csv(project):
    labels = ["Größe", "Grüße", "<a&b>", '=1,"2"']
    project.write("k.cu", SOURCE + "// $LABEL$\n")
    project.write("m.json", {"kernels": entry("k", launch={"bytes": 24}, params={"LABEL": labels})})
    rows = csv.DictReader(project.run("bench", "m.json", "--csv", "--plot", "p.svg").stdout.splitlines())
    assert [json.loads(row["params"])["LABEL"] for row in rows] == labels
    texts = [element.text for element in ElementTree.parse(project / "p.svg").iter()]
    assert all(f"k[LABEL={label}] f32" in texts for label in labels)
