"""`gpukern run` beside the same program without it, in one run. Usage: run_speed.py [hit] [miss] [start] [cupy]

The last needs a GPU, and a Python with CuPy. GPUKERN_TEST_BUILD names the build folder if it is not ./build.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cache_speed import BLOCK_SORT, ROOT, TOOL, filled, find, median_seconds, run

RUN = [TOOL, "run"]
SAMPLES = ROOT / "share/examples/kernels"


def timer(rounds: int, source: str, *options: str) -> list[str]:
    listing = json.loads(subprocess.check_output([TOOL, "inspect", "--toolchains", "--json"]))
    library = Path(listing["toolchains"][0]["path"])
    include = library.parents[1] / "include"
    subprocess.check_call(["cc", "-O2", ROOT / "tests/benchmarks/compile_timer.c", f"-I{include}", "-o", "timer",
                           "-ldl", f"-Wl,--disable-new-dtags,-rpath,{library.parent}"])
    return ["./timer", str(library), str(rounds), source, "-arch=sm_80", f"-I{include}", f"-I{include}/cccl", *options]


def seconds(*command: str) -> list[float]:
    return [float(line) for line in subprocess.check_output(command).split()]


def hit() -> None:
    program = timer(40, filled([str(SAMPLES / "kernel.cu"), "-DW=4"]), "-DW=4")
    seconds(*RUN, *program)
    rounds = [(seconds(*program), seconds(*RUN, "--no-compile", *program)) for _ in range(5)]
    for title, part in ("a process's first", slice(0, 1)), ("a later", slice(1, None)):
        real, own = (statistics.median(one for pair in rounds for one in pair[side][part]) for side in (0, 1))
        print(f"{title} hit: {own * 1e3:.3f} ms beside NVRTC's {real * 1e3:.1f} ms: {real / own:.0f} times as fast")


def miss() -> None:
    program = timer(1, filled([str(SAMPLES / BLOCK_SORT[0]), *BLOCK_SORT[1:]]))

    def with_empty_cache() -> None:
        shutil.rmtree("cache", ignore_errors=True)
        run(*RUN, *program)

    real, own = median_seconds(9, lambda: run(*program), with_empty_cache)
    print(f"a whole process with one miss and an empty cache: {own:.3f} s beside {real:.3f} s: {own / real:.3f} times")


def start() -> None:
    program = find("true")
    plain, own, verbose = median_seconds(300, lambda: run(program), lambda: run(*RUN, program),
                                         lambda: run(*RUN, "-q", "--record", "start.jsonl", program))
    print(f"start of a program with no NVRTC: {plain * 1e3:.2f} ms alone; {(own - plain) * 1e3:.2f} ms later under "
          f"run, and {(verbose - plain) * 1e3:.2f} ms when it waits")


def cupy() -> None:
    def first_run(title: str, *prefix: str) -> None:
        for variable in "CUPY_CACHE_DIR", "CUDA_CACHE_PATH":
            os.environ[variable] = tempfile.mkdtemp(dir=".")
        began = time.perf_counter()
        (work,) = seconds(*prefix, sys.executable, str(ROOT / "tests/on_gpu/clients/with_cupy.py"))
        print(f"CuPy {title}: {work:.2f} s of work in a process of {time.perf_counter() - began:.2f} s", flush=True)

    first_run("while recording", *RUN, "--record", "app.jsonl")
    shutil.rmtree("cache")
    subprocess.check_call([TOOL, "warm", "app.jsonl", "--arch", "native"])
    first_run("cold, with no gpukern")
    first_run("warmed", *RUN, "--no-compile")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (hit, miss, start, cupy)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(GPUKERN_CACHE_DIR=f"{folder}/cache", CUDA_CACHE_DISABLE="1")
        for name in sys.argv[1:] or ["hit", "miss", "start"]:
            parts[name]()
