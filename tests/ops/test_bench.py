"""What `bench` does before it needs a GPU, and without one. tests/on_gpu has the rest."""

import json
import os

import jsonschema
import pytest

from npy import npy
from project import ROOT, kernel
from sanitizers import compiler_bound

SCHEMA = json.loads((ROOT / "share/gpukern.schema.json").read_text())
EXAMPLE = ROOT / "share/examples/bench/gpukern.json"


@pytest.fixture(autouse=True)
def hidden_gpus(project):
    project.env["CUDA_VISIBLE_DEVICES"] = ""


@pytest.mark.parametrize("words", [["bench"], ["bench", EXAMPLE], ["inspect", "--devices"]])
def test_with_no_gpu_there_is_exit_3_and_no_figure(project, words):
    answer = project.json(*words, code=3)
    assert list(answer) == ["error"] and "nvidia-smi" in answer["error"]


@pytest.mark.parametrize("words, told", [
    (["--op", "median"], "argmax"),
    (["--type", "u8"], "bf16"),
    (["--size", "1K,,2K"], "256M"),
    (["--size", "4GB"], "elements"),
    (["--ddof=-1"], "whole number"),
    (["--l2", "hot"], "cold or warm"),
    (["--csv", "--json"], "choose one"),
    (["--set", "T=f64"], "--type"),
    ([EXAMPLE, "--op", "sum"], "built-in reductions"),
    ([EXAMPLE, "--kernel-timeout", "0"], "seconds"),
    (["--kernel-timeout", "5"], "a manifest's kernels"),
    (["--size", "0", "--plot", "a.svg"], "leave out --plot"),
    (["--op", "count", "--type", "i32", "--plot", "a.svg"], "leave out --plot"),
    ([EXAMPLE, EXAMPLE], "one at a time"),
    (["k.cu"], '"launch"'),
    (["--input", "absent.npy"], "absent.npy"),
    (["--input", "."], "not a regular file"),
    (["--input", "fifo"], "not a regular file"),
    (["--input", "k.cu"], "--type"),
    (["--input", "k.cu", "--size", "4"], "one size"),
    (["--compare", "k.cu"], "k.cu:"),
    (["--compare", EXAMPLE], "bench --json"),
    (["--compare", "warm.json"], "--l2 warm"),
])
def test_a_wrong_command_line(project, words, told):
    project.write("k.cu", kernel())
    project.write("warm.json", {"device": {"name": "A"}, "cache": "warm", "results": []})
    os.mkfifo(project / "fifo")
    assert told in project.error("bench", *words)


@pytest.mark.parametrize("content, words, told", [
    (npy([1, 2, 3])[:-1], [], "holds 2 of its 3 elements"),
    (npy([1, 2, 3])[:20], [], "header"),
    (npy([1], shape=(1 << 40, 1 << 40)), [], "header"),
    (b"", [], "not in the .npy format"),
    (npy([1], "<i2"), [], "i16, is not supported"),
    (npy(b"12345678", "<c8", shape=(1,)), [], "c8, is not supported"),
    (npy(b"1234", [("x", "<f4")], shape=(1,)), [], "records"),
    (npy(b"12", "|V2", shape=(1,)), [], "bf16"),
    (npy([]), ["--plot", "a.svg"], "read no elements"),
    (npy([1]), ["--type", "f64"], "holds f32, not f64"),
    (npy([1, 2, 3, 4], shape=(2, 2), fortran_order=True), ["--op", "argmax"], "Fortran"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_npy_file(project, content, words, told):
    project.write("data.npy", content)
    assert told in project.error("bench", "--input", "data.npy", *words)


def test_a_raw_file_that_is_cut_short(project):
    project.write("data.bin", bytes(7))
    assert "7 bytes are no whole number of f32" in project.error("bench", "--input", "data.bin", "--type", "float")


def manifest(**launch):
    return {"kernels": [{"name": "k", "sources": ["k.cu"], "launch": {"grid": 1, "block": 32, **launch}}]}


@pytest.mark.parametrize("launch, told, is_shape", [
    ({"gird": 1}, 'did you mean "grid"', True),
    ({"grid": [1, 1, 1, 1]}, "one to three", True),
    ({"args": [{"value": 1}]}, '"type"', True),
    ({"args": [{"type": "f32", "length": 1, "fill": "ones"}]}, '"random"', True),
    ({"args": [{"type": "f32", "length": 1, "expect": 0, "tolerance": -1}]}, "negative", True),
    ({"block": 0}, "launch.block: 0 is out of range", False),
    ({"grid": "size +"}, "launch.grid", False),
    ({"sizes": ["big"]}, "256M", False),
    ({"args": [{"type": "f32"}]}, "neither a scalar nor a buffer", False),
    ({"args": [{"type": "f32", "length": 1, "expect": "reference"}]}, 'no "reference"', False),
    ({"reference": "k"}, "no argument expects", False),
])
def test_a_wrong_launch_is_refused_by_every_command(project, launch, told, is_shape):
    project.write("k.cu", kernel())
    project.write("m.json", manifest(**launch))
    assert told in project.error("warm", "m.json")
    assert jsonschema.Draft7Validator(SCHEMA).is_valid(manifest(**launch)) != is_shape


def test_a_launch_is_no_part_of_the_key_and_may_have_parameters_of_its_own(project):
    project.write("k.cu", kernel())
    project.write("m.json", manifest(block="THREADS"))
    assert project.status("k.cu") == "compiled"
    assert project.status("m.json", "--set", "THREADS=64") == "hit"


def test_the_example_fits_the_schema_and_compiles(project):
    lines = [line for line in EXAMPLE.read_text().splitlines() if not line.lstrip().startswith("//")]
    jsonschema.validate(json.loads("".join(lines)), SCHEMA)
    assert project.json("warm", EXAMPLE)["compiled"] == 3


@pytest.mark.parametrize("arch", ["70", "90", "120"])
@compiler_bound
def test_the_reductions_build_for_every_type(project, nvrtc12, arch):
    report = project.json("warm", "builtin:reduce", "--each", "T=f16,bf16,f32,f64,i32,i64", "--set", "OP=stats",
                          "--arch", "compute_" + arch)
    assert report["compiled"] == 6
    assert not any("reduce/" in result["log"] for result in report["results"])
