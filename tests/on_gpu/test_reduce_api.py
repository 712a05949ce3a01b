"""The reductions' C interface, beside an application's own use of the Driver API."""

from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int32, c_size_t, c_void_p

import pytest

from c_interface import F32, F64, I32, Library
from reduce_api import ARGMAX, ARGMIN, MAX, MIN, STATS, SUM, VAR, run_example

CURRENT_CONTEXT = -1
MEBIBYTE = 1 << 20


def test_the_example(project):
    assert run_example(project).stdout.endswith(", deviation 288675, greatest at 1000000\n")


def test_every_operation_on_a_host_array_from_many_threads(library):
    data = (c_int32 * 5)(2, 9, -1, 9, 1)
    expected = [20, -1, 9, 4.0, 22.0, 22**0.5, 5, 2, 1]
    reducers = [library.make("reducer_create", library.cache, operation, I32, 0) for operation in range(10)]
    with ThreadPoolExecutor(8) as pool:
        for operation, values in enumerate(pool.map(lambda one: library.reduce_host(one, data, 5, 1), reducers * 4)):
            wanted = expected if operation % 10 == STATS else [expected[operation % 10]] + [None] * 8
            assert values == pytest.approx(wanted, rel=1e-14)
            assert list(map(type, values)) == list(map(type, wanted))
    assert library.reduce_host(reducers[STATS], None, 0) == [0, None, None, None, None, None, 0, None, None]
    for reducer in reducers:
        library.c.gpukern_reducer_destroy(reducer)


def test_a_host_array_larger_than_the_free_memory(application, library):
    reducer = library.make("reducer_create", library.cache, ARGMAX, I32, CURRENT_CONTEXT)
    application.make("cuMemAlloc_v2", c_size_t(application.free_bytes() - 128 * MEBIBYTE))
    data = (c_int32 * (100 * MEBIBYTE))()
    data[-5] = 1
    assert library.reduce_host(reducer, data, len(data))[0] == len(data) - 5
    library.c.gpukern_reducer_destroy(reducer)


def test_a_device_array_on_any_stream_and_in_a_graph(application, library):
    reducer = library.make("reducer_create", library.cache, SUM, I32, CURRENT_CONTEXT)
    data, out = application.ones(3_000_000), application.ones(4)
    own, per_thread = application.make("cuStreamCreate", 1), c_void_p(2)
    for length, stream in enumerate([None, per_thread, own], start=2_000_000):
        library.call("reduce_device", reducer, data.value + 4, length, 0, out, stream)
        assert application.read(out) == length

    runnable = application.instance_of(
        application.capture(own, lambda: library.call("reduce_device", reducer, data, 3_000_000, 0, out, own)))
    for each in (2, 3):
        application.call("cuMemsetD32Async", data, each, c_size_t(3_000_000), own)
        application.call("cuGraphLaunch", runnable, own)
        assert application.read(out) == each * 3_000_000
    library.c.gpukern_reducer_destroy(reducer)


def test_graphs_that_come_and_go_take_no_more_memory(application, library):
    reducer = library.make("reducer_create", library.cache, STATS, I32, CURRENT_CONTEXT)
    data, out, stream = application.ones(100_000), application.ones(36), application.make("cuStreamCreate", 1)
    free = []
    for _ in range(100):
        instance = application.instance_of(application.capture(stream, lambda: [
            library.call("reduce_device", reducer, data, length, 0, out, stream) for length in (50_000, 100_000)]))
        application.call("cuGraphLaunch", instance, stream)
        assert application.read(out) == 100_000
        application.call("cuGraphExecDestroy", instance)
        free.append(application.free_bytes())
    assert free[10] - free[-1] <= 4 * MEBIBYTE


@pytest.mark.parametrize("dtype, code", [("float32", F32), ("float64", F64), ("int32", I32)])
def test_stats_finds_the_first_extremes_among_many_tiles(numpy, application, library, dtype, code):
    reducer = library.make("reducer_create", library.cache, STATS, code, CURRENT_CONTEXT)
    chance, length = numpy.random.default_rng(2), 30_000_001
    data, out = application.ones(2 * length).value, application.ones(36).value
    spread = chance.integers(-1 << 30, 1 << 30, length)
    gaps = [] if code == I32 else [numpy.where(numpy.arange(length) < length // 2, numpy.nan, spread)]
    for values in spread, spread >> 11, numpy.arange(length) // 7, numpy.full(length, (1 << 31) - 1), *gaps:
        array = values.astype(dtype)
        application.write(data, array)
        library.call("reduce_device", reducer, data, length, 0, out, None)
        assert [application.read(c_void_p(out + 16 * which)) for which in (MIN, MAX, ARGMIN, ARGMAX)] == [
            find(array) for find in (numpy.nanmin, numpy.nanmax, numpy.nanargmin, numpy.nanargmax)]


def test_the_library_spoils_no_capture_of_another_thread(application, library):
    data, out, host = application.ones(100_000), application.ones(4), (c_int32 * 2)(3, 4)
    capturing, other = application.make("cuStreamCreate", 1), application.make("cuStreamCreate", 1)

    def use_and_free():
        application.call("cuCtxSetCurrent", application.context)
        reducer = library.make("reducer_create", library.cache, SUM, I32, CURRENT_CONTEXT)
        assert library.reduce_host(reducer, host, 2)[0] == 7
        library.call("reduce_device", reducer, data, 100_000, 0, out, other)
        assert library.reduce_host(reducer, host, 2)[0] == 7
        library.c.gpukern_reducer_destroy(reducer)
        library.c.gpukern_cache_close(library.cache)
        library.cache = None

    application.call("cuStreamBeginCapture_v2", capturing, 0)
    application.call("cuMemsetD32Async", data, 2, c_size_t(1), capturing)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(use_and_free).result()
    application.call("cuStreamEndCapture", capturing, byref(c_void_p()))
    assert application.read(out) == 100_000


def test_mistakes_are_refused_before_they_can_fault(application, library):
    reducer = library.make("reducer_create", library.cache, VAR, F64, CURRENT_CONTEXT)
    data = application.ones(64).value
    for words, arguments in [("`input` is not aligned", (data + 4, 1, 0, data)),
                             ("`input` is null", (None, 1, 0, data)),
                             ("`values` is not aligned", (data, 1, 0, data + 4)), ("no array", (data, -1, 0, data))]:
        assert words in library.call("reduce_device", reducer, *arguments, None, status=2)
    assert "choose from" in library.call("reducer_create", library.cache, SUM, F32, 99, byref(c_void_p()), status=3)
    application.end()
    assert "destroyed" in library.call("reduce_device", reducer, data, 1, 0, data, None, status=2)
    library.c.gpukern_reducer_destroy(reducer)


def test_from_a_bundle_with_no_cache_or_compiler_and_after_closing(project):
    project.run("warm", "builtin:reduce", "--set", "T=i32", "--set", "OP=sum", "--arch", "native", "-o", "r.gpkb")
    library = Library(project, **{"no-cache": "1", "no-compile": "1"})
    bundle = library.make("bundle_open", bytes(project / "r.gpkb"))
    reducer = library.make("reducer_from_bundle", library.cache, bundle, SUM, I32, 0)
    library.call("reducer_from_bundle", library.cache, bundle, SUM, F32, 0, byref(c_void_p()), status=4)
    library.c.gpukern_bundle_close(bundle)
    library.c.gpukern_cache_close(library.cache)
    assert library.reduce_host(reducer, (c_int32 * 2)(3, 4), 2)[0] == 7
    library.c.gpukern_reducer_destroy(reducer)


@pytest.mark.parametrize("arch", ["compute_75", "compute_80"])
def test_the_code_of_older_architectures_from_its_ptx(numpy, project, application, library, gpu, arch):
    if int(gpu["arch"][3:].rstrip("a")) < int(arch[8:]):
        pytest.skip("the GPU is older")
    project.run("warm", "builtin:reduce", "--set=T=i32", "--set=OP=stats", "--arch", arch, "-o", "old.gpkb")
    check_stats_from_bundle(numpy, application, library, project / "old.gpkb")


def check_stats_from_bundle(numpy, application, library, path):
    bundle = library.make("bundle_open", bytes(path))
    reducer = library.make("reducer_from_bundle", library.cache, bundle, STATS, I32, CURRENT_CONTEXT)
    out = application.ones(36).value
    for length in 1000, 16_000, 300_000, 5_000_000:
        array = numpy.random.default_rng(length).integers(-1 << 30, 1 << 30, length, "int32")
        library.call("reduce_device", reducer, application.upload(array), length, 0, out, None)
        assert [application.read(c_void_p(out + 16 * which)) for which in (SUM, MIN, ARGMAX, VAR)] == [
            array.sum(dtype="int64"), array.min(), array.argmax(), pytest.approx(array.var(), rel=1e-11)]
    library.c.gpukern_reducer_destroy(reducer)
