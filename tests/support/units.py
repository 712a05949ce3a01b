"""Two units of one program. The kernel stores 3 * SCALE times its input, plus 1."""

KERNEL = """
__device__ float op(float);
extern "C" __global__ void __launch_bounds__(128) k(float* p) { p[threadIdx.x] = op(p[threadIdx.x]) + 1; }
"""
OP = "__device__ float op(float x) { return 3 * SCALE * x; }\n"


def write_units(project, scale=5):
    project.write("k.cu", KERNEL)
    project.write("lib/op.cu", '#include "scale.h"\n' + OP)
    project.write("lib/scale.h", f"#define SCALE {scale}\n")


def statuses(result):
    return [result["status"], *(unit["status"] for unit in result["units"])]
