"""Linked kernels give right answers, from a bundle and under `bench` and `tune`."""

import ctypes
import json
from ctypes import c_void_p

import pytest

from units import KERNEL, write_units

DATA = {"type": "f32", "fill": [1, 2, 3], "expect": [16, 31, 46]}
LAUNCH = {"kernel": "k", "grid": 1, "block": 3, "args": [DATA]}
PARENT = """
__device__ float op(float);
__global__ void child(float* p) { p[threadIdx.x] = op(p[threadIdx.x]) + 1; }
extern "C" __global__ void k(float* p) { if (threadIdx.x == 0) child<<<1, 3>>>(p); }
"""


def describe(project, source=KERNEL, **fields):
    write_units(project)
    project.write("k.cu", source)
    project.write("m.json", {"kernels": [
        {"name": "k", "sources": ["k.cu"], "link": ["lib/op.cu"], "launch": LAUNCH, **fields}]})


def answer_of(application, function):
    numpy = pytest.importorskip("numpy")
    values = numpy.array([1, 2, 3], numpy.float32)
    address = c_void_p(application.upload(values))
    pointers = (c_void_p * 1)(ctypes.addressof(address))
    application.call("cuLaunchKernel", function, 1, 1, 1, 3, 1, 1, 0, None, pointers, None)
    application.download(address.value, values)
    return list(values)


def loaded(library, request):
    module = library.make("load", library.cache, request, -1)
    return library.make("module_function", module, b"k", ctypes.c_size_t(0))


@pytest.mark.parametrize("lto", [False, True])
@pytest.mark.parametrize("source", [KERNEL, PARENT], ids=["call", "launch"])
def test_a_linked_kernel_from_a_bundle(project, application, library, source, lto):
    describe(project, source, lto=lto)
    project.run("warm", "m.json", "--arch=80,native", "-o", "app.gpkb")
    bundle = library.make("bundle_open", bytes(project / "app.gpkb"))
    assert answer_of(application, loaded(library, library.make("request_from_bundle", bundle, b"k"))) == DATA["expect"]


def test_a_new_request_follows_an_edit_of_a_units_header(project, application, library):
    describe(project, lto=True)
    for scale, expected in (5, [16, 31, 46]), (1, [4, 7, 10]):
        project.write("lib/scale.h", f"#define SCALE {scale}\n")
        request = library.make("request_from_manifest", bytes(project / "m.json"), b"k")
        assert answer_of(application, loaded(library, request)) == expected


def test_a_cubin_from_an_earlier_architectures_ptx(project, application, gpu):
    project.write("k.cu", 'extern "C" __global__ void k(float* p) { p[threadIdx.x] = __CUDA_ARCH__; }')
    project.run("compile", "k.cu", "-arch=compute_80", f"-code={gpu['arch']}")
    module = application.make("cuModuleLoadData", (project / "k.cubin").read_bytes())
    assert answer_of(application, application.make("cuModuleGetFunction", module, b"k")) == [800] * 3


def test_bench_and_tune_link_each_variant(project):
    describe(project, KERNEL.replace("128", "$BOUND$"), lto=True, params={"BOUND": {"default": 64, "tune": [64, 128]}})
    project.run("tune", "m.json")
    result = project.result("bench", "m.json")
    assert result["verified"] and result["tuned"]

    project.write("lib/scale.h", "#define SCALE (2 + 3)\n")
    done = project.run("bench", "m.json", "--json")
    assert json.loads(done.stdout)["results"][0]["verified"] and "scale.h changed" in done.stderr
