"""The driver loads what --emit fatbin writes, and runs the image that fits."""

import subprocess
import sys

import pytest

from project import kernel

LAUNCH = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
context, module, function, memory = (ctypes.c_void_p() for _ in range(4))
assert cuda.cuInit(0) == 0
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0 and cuda.cuCtxSetCurrent(context) == 0
assert cuda.cuModuleLoadData(ctypes.byref(module), open("k.fatbin", "rb").read()) == 0
assert cuda.cuModuleGetFunction(ctypes.byref(function), module, b"k") == 0
assert cuda.cuMemAllocManaged(ctypes.byref(memory), ctypes.c_size_t(4), 1) == 0
arguments = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
assert cuda.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0 and cuda.cuCtxSynchronize() == 0
print(ctypes.c_int.from_address(memory.value).value)
"""

# In half precision, (1 + 2^-10)^2 - (1 + 2^-9) is 0 if the product is rounded, and else 2^-20, whose bits are 16.
MAD = """
__device__ volatile short in[] = {0x3c01, short(0xbc02)};
__device__ short mad() {
  short x = in[0];
  asm("{mul.f16 %0,%0,%0;}" : "+h"(x));
  asm("{add.f16 %0,%0,%1;}" : "+h"(x) : "h"(short(in[1])));
  return x;
}
"""


def launched(project, *words):
    project.run("compile", "k.cu", "--emit=fatbin", *words)
    return int(subprocess.check_output([sys.executable, "-c", LAUNCH], cwd=project.folder, env=project.env))


@pytest.mark.parametrize("arch", ["75,80,native", "75"])
def test_it_runs_its_own_cubin_or_else_the_ptx(project, gpu, arch):
    project.write("k.cu", kernel("__CUDA_ARCH__"))
    expected = int(gpu["arch"].removeprefix("sm_")) if "native" in arch else 75
    assert launched(project, "--arch", arch) == 10 * expected


@pytest.mark.parametrize("option, value", [("--fmad=true", 16), ("--fmad=false", 0)])
def test_its_ptx_computes_what_a_cubin_does(project, option, value):
    project.write("k.cu", kernel("mad()", MAD))
    assert launched(project, "-arch=native", option) == value
    assert launched(project, "-arch=compute_75", option) == value
