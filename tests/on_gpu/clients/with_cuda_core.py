"""A kernel compiled by cuda.core to a cubin, and to LTO IR that is then linked. CuPy only holds its array."""

import cupy
import numpy
from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, Program, ProgramOptions, launch

SOURCE = 'extern "C" __global__ void squares(int* out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }'

device = Device()
device.set_current()
stream = device.create_stream()
arch = f"sm_{device.arch}"
cubin = Program(SOURCE, "c++", ProgramOptions(arch=arch)).compile("cubin")
lto_ir = Program(SOURCE, "c++", ProgramOptions(arch=arch, link_time_optimization=True)).compile("ltoir")
for code in cubin, Linker(lto_ir, options=LinkerOptions(arch=arch, link_time_optimization=True)).link("cubin"):
    out = cupy.asarray(numpy.zeros(64, numpy.int32))
    device.sync()
    launch(stream, LaunchConfig(grid=1, block=64), code.get_kernel("squares"), out.data.ptr)
    stream.sync()
    numpy.testing.assert_array_equal(out.get(), numpy.arange(64) ** 2)
