"""The standard library, Thrust, CUB and cuRAND compute under NVRTC what Python does, or what they do under nvcc."""

import cmath
import ctypes
import itertools
import math
from array import array

import pytest

from library_facts import SOURCES
from loaded_program import LoadedProgram
from nvcc import run_nvcc

NUMBERS = [14, 9, 3, 27, 7, 0, 18, 7, 21, 4, 11, 27, 2, 16, 5, 9, 30, 1, 12, 8]
ROOM = 128


def results_of(program, threads):
    out = array("d", [0] * ROOM)
    program.run("run", (1, 1, 1), (threads, 1, 1), array("i", NUMBERS), out)
    return list(out)


def loaded(library, name):
    return LoadedProgram(library, (SOURCES / name).read_text())


def results_under_nvcc(program, project, name, threads):
    """Borrows the context of `program`."""
    run_nvcc("-cubin", "-arch=native", SOURCES / name, "-o", project / "nvcc.cubin")
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    program.call("cuModuleLoadData", ctypes.byref(module), (project / "nvcc.cubin").read_bytes())
    program.call("cuModuleGetFunction", ctypes.byref(function), module, b"run")
    out = array("d", [0] * ROOM)
    program.launch(function, (1, 1, 1), (threads, 1, 1), array("i", NUMBERS), out)
    return list(out)


def test_the_standard_library(library):
    a, b, c = NUMBERS[:3]
    z, w = complex(a, b), complex(c, -1)
    complexes = [z * w, z / w, cmath.sqrt(z), cmath.exp(w), z**-3, z**0.5, cmath.rect(2, 1)]
    expected = [*sorted(NUMBERS), *max(zip(NUMBERS, range(20))), sum(NUMBERS), bin(a).count("1"), math.gcd(a, b),
                a // 2, -1, 1, c, NUMBERS[2 * 5 + 3], 2 * bin(a).count("1"), a + b, 3600 * a,
                *(part for each in complexes for part in (each.real, each.imag)), abs(z), cmath.phase(z)]
    assert results_of(loaded(library, "standard.cu"), 1)[:len(expected)] == pytest.approx(expected, rel=1e-12)


def test_thrust(project, library):
    program = loaded(library, "thrust.cu")
    ours = results_of(program, 1)
    assert ours[:24] == [*sorted(NUMBERS), sorted(NUMBERS).index(7), 1, sum(NUMBERS), 2 * max(NUMBERS)]
    assert ours[24:] == pytest.approx(results_under_nvcc(program, project, "thrust.cu", 1)[24:], rel=1e-6)


def test_cub_and_curand(project, library):
    program = loaded(library, "cub_and_curand.cu")
    ours, keys = results_of(program, 32), sorted(NUMBERS + [1000] * 12)
    assert ours[:66] == [*keys, 0, *itertools.accumulate(keys), 3]
    assert ours == results_under_nvcc(program, project, "cub_and_curand.cu", 32)
