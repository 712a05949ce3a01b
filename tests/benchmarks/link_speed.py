"""Links beside plain nvJitLink, in one run. Usage: link_speed.py [hit] [miss] [cuda_core]

GPUKERN_TEST_BUILD names the build folder if it is not ./build. `cuda_core` needs a GPU, and runs only if it is named.
"""

import ctypes
import functools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cache_speed import BLOCK_SORT, ROOT, TOOL, median_seconds, run

LTO_IR = 3
CALLER = '__device__ float op(float);\nextern "C" __global__ void k(float* p) { p[threadIdx.x] = op(*p); }'
CALLEE = "__device__ float op(float x) { return 3 * x + 1; }"
PROGRAMS = {"two one-line units": ["caller.ltoir", "callee.ltoir"],
            "those and block_sort.cu": ["caller.ltoir", "callee.ltoir", "block_sort.ltoir"]}


def make_units() -> str:
    """Gives the path of the linker."""
    Path("caller.cu").write_text(CALLER)
    Path("callee.cu").write_text(CALLEE)
    for words in ["caller.cu", "callee.cu"], BLOCK_SORT:
        run(TOOL, "compile", *words, "--arch=80", "--emit=ltoir", "-q")
    return str(json.loads(subprocess.check_output([TOOL, "inspect", "--toolchains", "--json"]))["nvjitlink"][0]["path"])


def link_plainly(linker: ctypes.CDLL, units: dict[str, bytes]) -> None:
    handle, size = ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * 3)(b"-arch=sm_80", b"-lto", b"-no-cache")
    codes = [linker.nvJitLinkCreate(ctypes.byref(handle), 3, options)]
    for name, code in units.items():
        codes.append(linker.nvJitLinkAddData(handle, LTO_IR, code, ctypes.c_size_t(len(code)), name.encode()))
    codes += [linker.nvJitLinkComplete(handle), linker.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(size)),
              linker.nvJitLinkGetLinkedCubin(handle, ctypes.create_string_buffer(size.value)),
              linker.nvJitLinkDestroy(ctypes.byref(handle))]
    if any(codes):
        sys.exit(f"nvJitLink failed: {codes}")


def link_with_library(library: ctypes.CDLL, cache: ctypes.c_void_p, units: dict[str, bytes]) -> None:
    """The request is built anew each time."""
    request, result = ctypes.c_void_p(), ctypes.c_void_p()
    codes = [library.gpukern_request_create(ctypes.byref(request))]
    for name, code in units.items():
        codes.append(library.gpukern_request_add_unit(request, name.encode(), code, ctypes.c_size_t(len(code))))
    codes.append(library.gpukern_get(cache, request, b"sm_80", ctypes.byref(result)))
    library.gpukern_result_destroy(result)
    library.gpukern_request_destroy(request)
    if any(codes):
        sys.exit(f"the library failed: {codes}")


def read(names: list[str]) -> dict[str, bytes]:
    return {name: Path(name).read_bytes() for name in names}


def hit() -> None:
    linker = ctypes.CDLL(make_units())
    library, cache = ctypes.CDLL(str(Path(TOOL).parents[1] / "lib/libgpukern.so")), ctypes.c_void_p()
    library.gpukern_cache_open(None, ctypes.byref(cache))
    for label, names in PROGRAMS.items():
        link_with_library(library, cache, read(names))
        own, plain = median_seconds(51, functools.partial(link_with_library, library, cache, read(names)),
                                    functools.partial(link_plainly, linker, read(names)))
        print(f"hit of {label}: {own * 1e6:.0f} us beside nvJitLink's {plain * 1e3:.1f} ms: "
              f"{plain / own:.0f} times as fast")


def time_one_link(path: str, names: list[str]) -> None:
    linker, units = ctypes.CDLL(path), read(names)
    start = time.perf_counter()
    link_plainly(linker, units)
    print(time.perf_counter() - start)


def miss() -> None:
    """Each is the first link of a process, and meets an empty cache."""
    path = make_units()
    for label, names in PROGRAMS.items():
        client = [sys.executable, __file__, "--one", path, *names]
        own, plain = [], []
        for _ in range(21):
            with tempfile.TemporaryDirectory() as cache:
                own.append(float(subprocess.check_output([TOOL, "run", "--cache-dir", cache, "--", *client])))
            plain.append(float(subprocess.check_output(client)))
        ours, theirs = statistics.median(own), statistics.median(plain)
        print(f"miss of {label}: {ours * 1e3:.1f} ms beside {theirs * 1e3:.1f} ms: {ours / theirs:.2f} times the time")


def cuda_core() -> None:
    """Under `run`, the driver's cache, which NVRTC and nvJitLink use too, is empty each time."""
    client = [sys.executable, str(ROOT / "tests/on_gpu/clients/with_cuda_core.py")]

    def start(driver_cache: str, *launcher: str) -> None:
        os.environ["CUDA_CACHE_PATH"] = os.path.abspath(driver_cache)
        run(*launcher, *client)
        shutil.rmtree("empty", ignore_errors=True)

    start("own")
    start("empty", TOOL, "run", "--")
    ours, warm, cold = median_seconds(5, lambda: start("empty", TOOL, "run", "--no-compile", "--"),
                                      lambda: start("own"), lambda: start("empty"))
    print(f"a whole cuda.core program: {ours:.2f} s beside {warm:.2f} s with its own caches warm: "
          f"{ours / warm:.2f} times the time; {cold:.2f} s with them empty")


def main(words: list[str]) -> None:
    if words[:1] == ["--one"]:
        return time_one_link(words[1], words[2:])
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "share/examples/kernels", folder, dirs_exist_ok=True)
        os.chdir(folder)
        os.environ["GPUKERN_CACHE_DIR"] = f"{folder}/cache"
        parts = {"hit": hit, "miss": miss, "cuda_core": cuda_core}
        for name in words or ["hit", "miss"]:
            parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
