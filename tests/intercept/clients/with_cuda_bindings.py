"""Compiles and links with cuda-bindings, and prints a digest of each thing that it gets. Usage: PROGRAM ARCH"""

import hashlib
import sys

from cuda.bindings import nvjitlink, nvrtc

ARCH = sys.argv[1]
KERNEL = b'#include "v.h"\n__device__ int op(int);\ntemplate <class T> __global__ void k(T* out) { *out = op(V); }'
OP = b"__device__ int op(int x) { return x + __CUDA_ARCH__; }"


def checked(code, *values):
    assert code == nvrtc.nvrtcResult.NVRTC_SUCCESS, code
    return values[0] if len(values) == 1 else values


def compiled(source, names, what, *options):
    program = checked(*nvrtc.nvrtcCreateProgram(source, b"k.cu", 1, [b"#define V 7"], [b"v.h"]))
    for name in names:
        checked(*nvrtc.nvrtcAddNameExpression(program, name))
    checked(*nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options]))
    image = b" " * checked(*getattr(nvrtc, f"nvrtcGet{what}Size")(program))
    checked(*getattr(nvrtc, f"nvrtcGet{what}")(program, image))
    print([checked(*nvrtc.nvrtcGetLoweredName(program, name)) for name in names])
    checked(*nvrtc.nvrtcDestroyProgram(program))
    return image


def linked(*units):
    link = nvjitlink.create(2, [f"-arch=sm_{ARCH}", "-lto"])
    for unit in units:
        nvjitlink.add_data(link, nvjitlink.InputType.LTOIR, unit, len(unit), f"unit {id(unit)}")
    nvjitlink.complete(link)
    cubin = bytearray(nvjitlink.get_linked_cubin_size(link))
    nvjitlink.get_linked_cubin(link, cubin)
    nvjitlink.destroy(link)
    return cubin


print(checked(*nvrtc.nvrtcVersion()), nvjitlink.version())
lto = "LTOIR", f"-arch=sm_{ARCH}", "-dlto"
for code in (compiled(KERNEL + OP, [b"k<int>"], "PTX", f"-arch=compute_{ARCH}"),
             compiled(KERNEL + OP, [b"k<int>"], "CUBIN", f"-arch=sm_{ARCH}"),
             linked(compiled(KERNEL, [b"k<int>"], *lto), compiled(OP, [], *lto))):
    print(len(code), hashlib.sha1(code).hexdigest())
