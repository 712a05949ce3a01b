"""What accepting code written for nvcc costs. Usage: nvcc_code.py

GPUKERN_TEST_BUILD names the build folder if it is not ./build.
"""

import functools
import os
import tempfile
from pathlib import Path

from cache_speed import TOOL, median_seconds, run

TRIVIAL = 'extern "C" __global__ void k(int* out) { *out = N; }\n'
C_HEADERS = "cstdint cstddef climits cfloat cmath cassert cstdio cstdlib cstring cstdbool cuda.h".split()
CPP_HEADERS = "limits type_traits utility algorithm".split()
VARIANTS = 10


def compile_variants(name: str, *options: str) -> None:
    """Several in one worker, since the start of a process would hide part of the cost."""
    values = ",".join(map(str, range(VARIANTS)))
    run(TOOL, "compile", name, "--each-define", f"N={values}", "--no-cache", "-j1", "-q", "-o", "out/", *options)


def standard_headers() -> None:
    cases: dict[str, list[str]] = {
        "no header": [], "the C headers": C_HEADERS, "those and the C++ headers": C_HEADERS + CPP_HEADERS}
    for index, headers in enumerate(cases.values()):
        Path(f"{index}.cu").write_text("".join(f"#include <{header}>\n" for header in headers) + TRIVIAL)
    works = [functools.partial(compile_variants, f"{index}.cu") for index in range(len(cases))]
    works.append(functools.partial(compile_variants, "0.cu", "--device-only"))
    times = median_seconds(15, *works)
    for name, seconds in zip([*cases, "--device-only"], times):
        print(f"{name}: {seconds / VARIANTS * 1e3:.1f} ms a compile, {seconds / times[0] - 1:+.0%}")


def host_code() -> None:
    function = "std::vector<int> f%d(int n) { std::vector<int> v(n); k<<<1, 1>>>(v.data()); return v; }\n"
    for count in (10_000, 40_000, 160_000):
        source = Path("host.cu")
        source.write_text("#define N 1\n" + TRIVIAL + "".join(function % i for i in range(count)))
        (seconds,) = median_seconds(3, lambda: run(TOOL, "compile", "host.cu", "--device-only", "--no-cache", "-q"))
        print(f"{source.stat().st_size / 1e6:.1f} MB of host code: {seconds:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        standard_headers()
        host_code()
