"""What accepting code written for nvcc costs. Usage: nvcc_code.py [headers] [hit] [miss]

GPUKERN_TEST_BUILD names the build folder if it is not ./build, and CCACHE another ccache than the PATH's.
"""

import functools
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cache_speed import BLOCK_SORT, ROOT, TOOL, filled, hit, median_seconds, run

TRIVIAL = 'extern "C" __global__ void k(int* out) { *out = N; }\n'
C_HEADERS = "cstdint cstddef climits cfloat cmath cassert cstdio cstdlib cstring cstdbool cuda.h".split()
CPP_HEADERS = "limits type_traits utility algorithm".split()
VARIANTS = 10


def compile_variants(name: str) -> None:
    """Several in one worker, since the start of a process would hide part of the cost."""
    values = ",".join(map(str, range(VARIANTS)))
    run(TOOL, "compile", name, "--each-define", f"N={values}", "--no-cache", "-j1", "-q", "-o", "out/")


def standard_headers() -> None:
    cases: dict[str, list[str]] = {
        "no header": [], "the C headers": C_HEADERS, "those and the C++ headers": C_HEADERS + CPP_HEADERS}
    for index, headers in enumerate(cases.values()):
        Path(f"{index}.cu").write_text("".join(f"#include <{header}>\n" for header in headers) + TRIVIAL)
    times = median_seconds(15, *(functools.partial(compile_variants, f"{index}.cu") for index in range(len(cases))))
    for name, seconds in zip(cases, times):
        print(f"{name}: {seconds / VARIANTS * 1e3:.1f} ms a compile, {seconds / times[0] - 1:+.0%}")


def miss() -> None:
    """A new macro makes each command a miss, which is then stored."""
    nvcc = json.loads(subprocess.check_output([TOOL, "inspect", "--toolchains", "--json"]))["nvcc"][0]["path"]
    Path("filled.cu").write_text(filled(BLOCK_SORT))
    rounds = itertools.count()
    for words in (["kernel.cu", "-DW=4"], ["filled.cu"]):
        own, plain = median_seconds(
            15,
            lambda: run(TOOL, "compile", *words, f"-DROUND={next(rounds)}", "--device-only", "--arch", "sm_80", "-q"),
            lambda: run(nvcc, "-cubin", *words, "-DROUND=0", "-arch=sm_80"))
        print(f"miss of {words[0]}: {own * 1e3:.0f} ms beside nvcc's {plain * 1e3:.0f} ms: "
              f"{own / plain:.2f} times the time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "share/examples/kernels", folder, dirs_exist_ok=True)
        os.chdir(folder)
        os.environ.update(GPUKERN_CACHE_DIR=f"{folder}/cache", CCACHE_DIR=f"{folder}/ccache")
        parts = {"headers": standard_headers, "hit": lambda: hit("--device-only"), "miss": miss}
        for name in sys.argv[1:] or parts:
            parts[name]()
