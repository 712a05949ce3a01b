"""Prints the release of the NVRTC that cuda-bindings finds, and a digest of each thing that it gives."""

import hashlib

from cuda.bindings import nvrtc


def checked(code, *values):
    assert code == nvrtc.nvrtcResult.NVRTC_SUCCESS, code
    return values[0] if len(values) == 1 else values


print(checked(*nvrtc.nvrtcVersion()))
for what, options in ("PTX", [b"-arch=compute_80"]), ("CUBIN", [b"-arch=sm_90"]), ("LTOIR", [b"-arch=sm_90", b"-dlto"]):
    source = b'#include "v.h"\ntemplate <class T> __global__ void k(T* out) { *out = V; }'
    program = checked(*nvrtc.nvrtcCreateProgram(source, b"k.cu", 1, [b"#define V 7"], [b"v.h"]))
    checked(*nvrtc.nvrtcAddNameExpression(program, b"k<int>"))
    checked(*nvrtc.nvrtcCompileProgram(program, len(options), options))
    image = b" " * checked(*getattr(nvrtc, f"nvrtcGet{what}Size")(program))
    checked(*getattr(nvrtc, f"nvrtcGet{what}")(program, image))
    print(what, len(image), hashlib.sha1(image).hexdigest(), checked(*nvrtc.nvrtcGetLoweredName(program, b"k<int>")))
    checked(*nvrtc.nvrtcDestroyProgram(program))
