"""Kernels that nvcc has built through --device-only give right answers."""

import struct
from ctypes import addressof, c_void_p, create_string_buffer

import pytest

PROGRAM = """
#include <cub/cub.cuh>
#include <iostream>
#include <vector>

// The host's destructor lets the derived class use the base's padding, so `scale` lies at 12.
struct Buffer { ~Buffer() {} int* data; int length; };
struct Arguments : Buffer { int scale; };

template <int Threads> __global__ void scaled_sum(Arguments arguments) {
  int sum = 0;
  for (int i = threadIdx.x; i < arguments.length; i += Threads) sum += arguments.data[i];
  __shared__ typename cub::BlockReduce<int, Threads>::TempStorage storage;
  sum = cub::BlockReduce<int, Threads>(storage).Sum(sum);
  if (threadIdx.x == 0) arguments.data[0] = sum * arguments.scale;
}

int main() { std::cout << std::vector<int>(3).size(); }
"""


@pytest.mark.parametrize("words", [["--arch=native", "--emit=cubin"], ["--arch=compute_75"],
                                   ["--arch=80,native", "--emit=fatbin"]], ids=["cubin", "ptx", "fatbin"])
def test_a_kernel_takes_the_hosts_layout(project, application, words):
    numpy = pytest.importorskip("numpy")
    project.write("k.cu", PROGRAM)
    words = ["k.cu", "--device-only", "--name=scaled_sum<128>", *words]
    result = project.json("compile", *words, "-o", "out")["results"][0]
    module = application.make("cuModuleLoadData", (project / "out").read_bytes())
    function = application.make("cuModuleGetFunction", module, result["lowered_names"]["scaled_sum<128>"].encode())

    values = numpy.arange(1000, dtype=numpy.int32)
    address = application.upload(values)
    arguments = create_string_buffer(struct.pack("Qii", address, len(values), 3))
    pointers = (c_void_p * 1)(addressof(arguments))
    application.call("cuLaunchKernel", function, 1, 1, 1, 128, 1, 1, 0, None, pointers, None)
    application.download(address, values)
    assert values[0] == 3 * sum(range(1000))
