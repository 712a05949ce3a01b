"""Each function of <gpukern/math.cuh> beside the host's long double one, rounded to the type."""

import ctypes
import itertools
import math
import random
import struct
from array import array

import pytest

from c_interface import Library
from loaded_program import LoadedProgram
from math_functions import BINARY, INCLUDE, TYPES, UNARY, kernel_of, kernels_for

# The most steps between a result and the host's, for f16, f32 and f64, as docs/math.md states them.
ULPS = {"exp": (0, 2, 1), "log": (0, 1, 1), "sin": (0, 2, 2), "cos": (0, 2, 2), "tan": (1, 4, 2), "sinh": (1, 3, 2),
        "cosh": (1, 2, 1), "asin": (1, 2, 2), "acos": (1, 2, 2), "atan": (1, 2, 2), "atan2": (1, 3, 2),
        "pow": (1, 4, 2), **dict.fromkeys(["sqrt", "ceil", "floor", "abs", "min", "max"], (0, 0, 0))}
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.0, 3.0, math.inf, -math.inf, math.nan]
BLOCK = 256
LIBM = ctypes.CDLL("libm.so.6")


class Format:
    def __init__(self, dtype):
        self.real, self.integer = {"f16": "eH", "f32": "fI", "f64": "dQ"}[dtype]
        self.overflow = {"f16": 65520.0, "f32": 2.0**128 - 2.0**103, "f64": math.inf}[dtype]
        self.width = 8 * struct.calcsize(self.real)

    def bits_of(self, values):
        values = [value * math.inf if abs(value) >= self.overflow else value for value in values]
        return array(self.integer, struct.pack(f"{len(values)}{self.real}", *values))

    def values_of(self, bits):
        return struct.unpack(f"{len(bits)}{self.real}", bits)

    def steps_between(self, first, second):
        sign = 1 << self.width - 1
        return abs((first if first < sign else sign - 1 - first) - (second if second < sign else sign - 1 - second))

    def inputs(self, rng, special):
        """Every f16; for the others, any bits and ordinary sizes."""
        anything = range(1 << 16) if self.width == 16 else [rng.getrandbits(self.width) for _ in range(4096)]
        ordinary = self.bits_of([rng.uniform(-scale, scale) for scale in (1, 10, 100, 1e6) for _ in range(1024)])
        rest = rng.sample([*anything, *ordinary], len(anything) + len(ordinary))
        # A signalling NaN would not survive its way to the host's function.
        return self.bits_of([*special, *[1.0] * (BLOCK - len(special)), *self.values_of(array(self.integer, rest))])


def on_host(function, xs, ys):
    if function == "sqrt":  # Rounding twice, by way of long double, would sometimes miss the nearest double.
        return [math.sqrt(x) if x >= 0 else math.nan for x in xs]
    host = getattr(LIBM, {"abs": "fabs", "min": "fmin", "max": "fmax"}.get(function, function) + "l")
    operands = [xs, ys] if function in BINARY else [xs]
    host.restype, host.argtypes = ctypes.c_longdouble, [ctypes.c_longdouble] * len(operands)
    results = list(map(host, *operands))
    if function in ("min", "max"):  # C leaves the order of the zeros open; on a GPU, -0 is the lesser.
        choose = {"min": min, "max": max}[function]
        return [choose(x, y, key=lambda zero: math.copysign(1, zero)) if x == y == 0 else result
                for x, y, result in zip(xs, ys, results)]
    return results


def worst_error(form, got, exact):
    """In steps, with its index. A NaN matches only a NaN."""
    wanted, worst = form.bits_of(exact), (0, 0)
    for index, (value, bits, right) in enumerate(zip(form.values_of(got), got, wanted)):
        if math.isnan(value) != math.isnan(exact[index]):
            return math.inf, index
        if bits != right and not math.isnan(value):
            worst = max(worst, (form.steps_between(bits, right), index))
    return worst


@pytest.mark.parametrize("dtype", TYPES)
def test_every_function(project, dtype):
    form, rng = Format(dtype), random.Random(4)
    program = LoadedProgram(Library(project), INCLUDE + kernels_for(dtype))
    xs, ys = (form.inputs(rng, special) for special in zip(*itertools.product(SPECIAL, SPECIAL)))
    x_values, y_values, too_far = form.values_of(xs), form.values_of(ys), []
    for function in UNARY + BINARY:
        got = array(form.integer, bytes(len(xs) * xs.itemsize))
        program.run(f"{function}_{dtype}", (len(xs) // BLOCK, 1, 1), (BLOCK, 1, 1), xs, ys, got)
        steps, index = worst_error(form, got, on_host(function, x_values, y_values))
        print(f"{function} of {dtype}: {steps} ulp at most")
        if steps > ULPS[function][list(TYPES).index(dtype)]:
            too_far.append((function, steps, x_values[index], y_values[index], form.values_of(got)[index]))
    assert not too_far


def test_integers_and_mixed_arguments(project):
    low, high = -1 << 63, (1 << 63) - 1
    cases = [
        ("long long", "q", "gpukern::min(x, y)", [high, low, -1], [high - 1, 5, 1], [high - 1, low, -1]),
        ("long long", "q", "gpukern::max(x, 7u)", [high, -1, 8], [0] * 3, [high, 7, 8]),
        ("long long", "q", "gpukern::abs(x)", [-high, low, 3], [0] * 3, [high, low, 3]),
        ("unsigned", "I", "gpukern::max(gpukern::abs(x), y)", [2**32 - 1, 1], [1, 2**31], [2**32 - 1, 2**31]),
        ("signed char", "b", "gpukern::abs(x)", [-127, -128, 5], [0] * 3, [127, -128, 5]),
        ("float", "f", "gpukern::max(0, gpukern::pow(x, 3))", [2, -2, math.nan], [0] * 3, [8, 0, 0]),
        ("double", "d", "gpukern::min(x, 16777217)", [1e9, -1], [0] * 2, [16777217, -1]),
        ("float", "f", "gpukern::min(gpukern::pow(__half(x), 2), 50)", [-3, 8], [0] * 2, [9, 50]),
    ]
    source = "".join(kernel_of(f"k{number}", case[0], case[2]) for number, case in enumerate(cases))
    program = LoadedProgram(Library(project), INCLUDE + source)
    for number, (_, code, expression, xs, ys, expected) in enumerate(cases):
        got = array(code, [1] * len(xs))
        program.run(f"k{number}", (1, 1, 1), (len(xs), 1, 1), array(code, xs), array(code, ys), got)
        assert list(got) == expected, expression
