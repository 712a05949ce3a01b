"""<gpukern/iteration.cuh> with the calculator's launches, beside plain loops on the host."""

import itertools
import random
from array import array
from ctypes import byref

import pytest

from c_interface import Library
from calculator import LINEAR, Limits, dense_launch
from loaded_program import LoadedProgram
from npy import npy
from project import ROOT
from visits import PRELUDE, all_spaces, check_visits, recorded_visits, source_of, visit_of

STENCIL = ROOT / "share/examples/stencil"


def test_each_point_is_visited_once_and_by_the_right_thread(project):
    library, spaces = Library(project), all_spaces()
    check_visits(spaces, library, LoadedProgram(library, source_of(spaces)).run, rounds=12)


@pytest.mark.parametrize("index, bounds", [
    ("long long", (-7, (1 << 32) + 1000, 1)),
    ("long long", (3 << 32, 0, -2)),
    ("int", (-1 << 31, (1 << 31) - 1, 1)),  # The last block reaches past 2^32 threads.
])
def test_a_loop_of_2_to_the_32_points_and_more(project, index, bounds):
    indices, spacing, edge = range(*bounds), 1000003, 1500
    library = Library(project)
    program = LoadedProgram(library, PRELUDE + f"""
        KERNEL(some) {{
          using Index = {index};
          const auto space = gpukern::dense(range(Index(in[0]), Index(in[1]), Index(in[2])));
          gpukern::visit(gpukern::Linear3D{{}}, space, [&](long long i) {{
            const long long position = (i - in[0]) / {bounds[2]};
            if (position < {edge} || position >= in[3] - {edge} || position % {spacing} == 0) RECORD(i);
          }});
        }}""")
    launch = dense_launch(library, LINEAR, [bounds], block=(1000,))
    sampled = {*range(edge), *range(0, len(indices), spacing), *range(len(indices) - edge, len(indices))}
    expected = [visit_of(LINEAR, launch.block, [position], [indices[position]]) for position in sampled]
    assert recorded_visits(program.run, "some", launch, [*bounds, len(indices)]) == sorted(expected)


def test_the_default_limits_are_those_of_the_device(project):
    limits = Limits()
    Library(project).call("device_launch_limits", 0, byref(limits))
    assert [limits.threads_per_block, *limits.block, *limits.grid] == [1024, 1024, 1024, 64, 2**31 - 1, 65535, 65535]


def test_the_stencil_example(project):
    results = project.json("bench", STENCIL / "gpukern.json", "--size", "3,67")["results"]
    assert len(results) == 8 and all(one["verified"] for one in results)


@pytest.mark.parametrize("real, index", [("f32", "i32"), ("f64", "i64")])
def test_the_stencil_gives_what_the_host_does(project, real, index):
    side, rng = 21, random.Random(3)
    heat = array("f", (rng.uniform(-1, 1) for _ in range(side ** 3)))
    inner = list(itertools.product(range(1, side - 1), repeat=3))
    listed = rng.sample(inner, 1000)

    def entry(kernel, cells, space, *more):
        expected = [9.0] * len(heat)
        for z, y, x in cells:
            at = (z * side + y) * side + x
            around = sum(heat[at - offset] + heat[at + offset] for offset in (1, side, side * side))
            expected[at] = heat[at] / 4 + around / 8
        project.write(kernel + ".npy", npy(expected, descr))
        args = [{"type": real, "fill": {"file": "heat.npy"}},
                {"type": real, "fill": 9, "expect": {"file": kernel + ".npy"}}, {"type": index, "value": side}, *more]
        return {"name": kernel, "sources": [str(STENCIL / "stencil.cu")],
                "params": {"T": {"type": "dtype", "default": real}, "INDEX": {"type": "dtype", "default": index}},
                "launch": {"kernel": kernel, "space": {"mapping": "Linear3D", **space}, "args": args}}

    descr = {"f32": "<f4", "f64": "<f8"}[real]
    project.write("heat.npy", npy(heat, descr))
    list_arguments = [{"type": "i32", "fill": list(sum(listed, ()))}, {"type": index, "value": len(listed)}]
    project.write("m.json", {"kernels": [
        *(entry(kernel, inner, {"dense": [[1, side - 1]] * 3}) for kernel in ("dense", "dense_by_hand")),
        *(entry(kernel, listed, {"sparse": len(listed)}, *list_arguments) for kernel in ("sparse", "sparse_by_hand"))]})
    assert [one["verified"] for one in project.json("bench", "m.json")["results"]] == [True] * 4
