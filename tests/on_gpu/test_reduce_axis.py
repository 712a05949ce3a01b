"""Reductions along an axis beside NumPy's results in double precision."""

import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_uint64, c_void_p

import pytest

from c_interface import Library
from linalg_api import CURRENT_CONTEXT, layout
from reduce_api import ARGMAX, ARGMIN, COUNT, MAX, MEAN, MIN, STD, SUM, VAR
from strided import HELD_AS, Tensor, dense

# Half of a last place, and a little for rounding to f32 first.
ROUNDING = {"f16": 1.001 * 2**-11, "bf16": 1.001 * 2**-8, "f32": 2**-24}


class Case:
    def __init__(self, operation, dtype, shape, axis, order=None, padding=0, offset=0, ddof=0, nans=0, reals="f64"):
        self.operation, self.dtype, self.shape, self.axis = operation, dtype, shape, axis
        self.strides, self.offset, self.ddof, self.nans = dense(shape, order, padding), offset, ddof, nans
        gives_integers = operation in (COUNT, ARGMIN, ARGMAX) or dtype[0] == "i" and operation in (SUM, MIN, MAX)
        self.answer_type = "i64" if gives_integers else reals

    def create(self, library, application, bundle=None):
        application.call("cuCtxSetCurrent", application.context)
        return library.make("axis_reducer_create", library.cache, bundle, self.operation,
                            list(HELD_AS).index(self.dtype), layout(self.shape, self.strides), self.axis,
                            list(HELD_AS).index(self.answer_type), CURRENT_CONTEXT)

    def wanted(self, numpy, lines):
        """Returns the answers, and how far from them the real ones may be."""
        length, is_number, reals = lines.shape[1], lines == lines, lines.astype(float)
        if self.operation in (MIN, MAX, ARGMIN, ARGMAX):
            if length == 0:
                return numpy.full(len(lines), -1), 0
            best = (numpy.nanmin if self.operation in (MIN, ARGMIN) else numpy.nanmax)(reals, axis=1)
            first = numpy.where(is_number.any(axis=1), (reals == best[:, None]).argmax(axis=1), -1)
            return best if self.operation in (MIN, MAX) else first, 0
        if self.operation in (VAR, STD):
            spread = reals.var(axis=1, ddof=self.ddof) if length > self.ddof else numpy.full(len(lines), numpy.nan)
            spread = spread if self.operation == VAR else numpy.sqrt(spread)
            return spread, 1e-11 * spread
        if self.operation == COUNT:
            return is_number.sum(axis=1), 0
        divisor = length if self.operation == MEAN else 1
        bound = 1e-6 if self.dtype in ("f16", "bf16", "f32") else 1e-13
        return reals.sum(axis=1) / divisor, bound * abs(reals).sum(axis=1) / divisor

    def check(self, numpy, library, application, reducer, in_graph=False):
        chance, is_integer = numpy.random.default_rng(self.shape), self.dtype[0] == "i"
        matrix = Tensor(numpy, self.dtype, self.shape, self.strides, self.offset)
        values = chance.integers(-5000, 5000, self.shape)
        matrix.fill(values if is_integer else numpy.where(chance.random(self.shape) < self.nans, numpy.nan, values / 7))
        answers = Tensor(numpy, self.answer_type, [self.shape[1 - self.axis]], [1], self.ddof % 2)
        untouched = answers.buffer.copy()
        arguments = c_void_p(matrix.upload(application)), c_uint64(self.ddof), c_void_p(answers.upload(application))
        library.call("reduce_axis", reducer, *arguments, None)
        answers.download(application)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            wanted, allowed = self.wanted(numpy, matrix.view if self.axis == 1 else matrix.view.T)
            got = answers.view
            allowed = allowed + ROUNDING.get(self.answer_type, 0) * (abs(wanted) + 2**-14)
            overflows = (self.answer_type == "f16") & (abs(wanted) + allowed > 65504) & numpy.isinf(got)
            is_near = abs(got - wanted) <= allowed
        assert numpy.where(wanted == wanted, is_near | overflows, got != got).all(), vars(self)

        bits = answers.buffer.tobytes()
        answers.view[...] = untouched[0]
        assert answers.buffer.tobytes() == untouched.tobytes()
        if in_graph:
            stream, again = application.make("cuStreamCreate", 1), c_void_p(answers.upload(application))
            graph = application.capture(
                stream, lambda: library.call("reduce_axis", reducer, *arguments[:2], again, stream))
            application.call("cuGraphLaunch", application.instance_of(graph), stream)
            answers.download(application)
            assert answers.buffer.tobytes() == bits
        library.c.gpukern_axis_reducer_destroy(reducer)


def random_cases(seed, count, most_elements):
    chance = random.Random(seed)
    cases = []
    while len(cases) < count:
        shape = [round(2 ** chance.uniform(0, 18)) * chance.choice([1, 8]) for _ in range(2)]
        if shape[0] * shape[1] <= most_elements:
            cases.append(Case(chance.choice(range(9)), chance.choice(list(HELD_AS)), shape, chance.choice([0, 1]),
                              chance.choice([None, (1, 0)]), *(chance.choice([0, 0, 1, 8]) for _ in range(3)),
                              nans=chance.choice([0, 0, 1e-4, 0.9]), reals=chance.choice(["f64", "f64", *ROUNDING])))
    return cases


def check_all(numpy, library, application, cases):
    with ThreadPoolExecutor(16) as compilers:
        reducers = list(compilers.map(lambda case: case.create(library, application), cases))
    for index, (case, reducer) in enumerate(zip(cases, reducers)):
        case.check(numpy, library, application, reducer, in_graph=index % 4 == 0)


def test_random_matrices(numpy, application, library):
    check_all(numpy, library, application, random_cases(1, 400, 1 << 20))


def test_empty_and_very_long_axes(numpy, application, library):
    check_all(numpy, library, application, [
        Case(operation, "f32", shape, axis) for operation in (SUM, MEAN, ARGMAX) for axis in (0, 1)
        for shape in ((0, 5), (1, 1), (3, 2_000_001), (2_000_000, 4), (5000, 7))])


@pytest.mark.parametrize("arch", ["compute_75", "native"])
def test_from_a_bundle_with_nothing_compiled(numpy, project, application, arch):
    project.run("warm", "builtin:axis_reduce", "--set=T=f16", "--set=OP=argmin", "--arch", arch, "-o", "axis.gpkb")
    library = Library(project, **{"no-cache": "1", "no-compile": "1"})
    bundle = library.make("bundle_open", bytes(project / "axis.gpkb"))
    for axis in 0, 1:
        case = Case(ARGMIN, "f16", (100_000, 8), axis)
        case.check(numpy, library, application, case.create(library, application, bundle))
    library.call("axis_reducer_create", library.cache, bundle, SUM, 0, layout((2, 2)), 0, 0, 0,
                 byref(c_void_p()), status=4)


def test_bad_pointers_and_a_dead_context_are_errors(library, application):
    reducer = Case(SUM, "f32", (100_000, 4), 0).create(library, application)
    memory = application.ones(16).value

    def refusal(matrix, answers):
        return library.call("reduce_axis", reducer, c_void_p(matrix), c_uint64(0), c_void_p(answers), None, status=2)

    assert "`input` is null" in refusal(None, memory)
    assert "`answers` is not aligned" in refusal(memory, memory + 4)
    application.end()
    assert "destroyed" in refusal(memory, memory)
    library.c.gpukern_axis_reducer_destroy(reducer)
