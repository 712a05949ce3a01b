"""The library beside NVRTC, the driver and CuPy. Usage: library_speed.py [cpu] [gpu] [baseline]

The parts that need a GPU or CuPy are skipped without one. `baseline` runs only if it is named, beside the build of
gpukern in the folder that GPUKERN_BASELINE_BUILD names.
"""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cache_speed import ROOT, TOOL

PROGRAM = str(Path(TOOL).parents[1] / "tests/library_speed")

# The clock starts when the context exists, as it does for gpukern.
CUPY_FIRST_KERNEL = """
import time, cupy
source = open("kernel.cu").read()
cupy.cuda.runtime.free(0)
start = time.perf_counter()
cupy.RawKernel(source, "row_weight", options=("-DW=4",)).compile()
print(1e6 * (time.perf_counter() - start))
"""


def warm(*words: str) -> None:
    subprocess.run([TOOL, "warm", "-q", *words], check=True)


def has_gpu() -> bool:
    return subprocess.run([TOOL, "inspect", "--devices"], capture_output=True).returncode == 0


def tiny_bundle(side: int) -> list[str]:
    """Returns the words with which `warm` writes a bundle of `side` squared variants."""
    Path("tiny.cu").write_text('extern "C" __global__ void k(int* out) { out[$A$] = $B$; }')
    values = ",".join(map(str, range(side)))
    return ["tiny.cu", f"--each=A={values}", f"--each=B={values}", "-o", f"{side * side}.gpkb"]


def without_gpu() -> None:
    warm(*tiny_bundle(10))
    warm(*tiny_bundle(100))
    nvrtc = json.loads(subprocess.check_output([TOOL, "inspect", "--toolchains", "--json"]))["toolchains"][0]["path"]
    subprocess.run([PROGRAM, nvrtc], check=True, env={**os.environ, "LD_LIBRARY_PATH": str(Path(nvrtc).parent)})


def with_gpu() -> None:
    if not has_gpu():
        print("skipped: the rest needs a GPU")
        return
    warm("kernel.cu", "block_sort.cu", "-DW=4", "--set=T=int", "--set=ITEMS=4", "--arch=native", "-o", "native.gpkb")
    subprocess.run([PROGRAM, "gpu"], check=True)
    if importlib.util.find_spec("cupy") is None:
        print("skipped: the first kernel needs CuPy")
        return

    # The first round fills both caches.
    commands = [[PROGRAM, "first"], [sys.executable, "-c", CUPY_FIRST_KERNEL]]
    rounds = [[float(subprocess.check_output(command)) for command in commands] for _ in range(6)][1:]
    own, peers = (statistics.median(times) for times in zip(*rounds))
    print(f"the first kernel of a process: {own:.0f} us beside {peers:.0f} us for CuPy's hit: "
          f"{peers / own:.1f} times as fast")


def beside_baseline(what: str, mode: str, *warm_words: str) -> None:
    """Each build reads a bundle that it has written."""
    builds = [Path(TOOL).parents[1], Path(os.environ["GPUKERN_BASELINE_BUILD"])]
    for place, build in enumerate(builds):
        *words, bundle = warm_words
        subprocess.run([build / "bin/gpukern", "warm", "-q", "--no-cache", *words, f"{place}/{bundle}"], check=True)

    def measure(place: int) -> float:
        environment = {**os.environ, "LD_PRELOAD": str(builds[place] / "lib/libgpukern.so.0")}
        return float(subprocess.check_output([PROGRAM, mode], env=environment, cwd=str(place)))

    rounds = [(measure(0), measure(1)) for _ in range(15)]
    own, other = (statistics.median(times) for times in zip(*rounds))
    print(f"{what}: {own:.1f} us beside {other:.1f} us: {own / other:.2f} times the time")


def baseline() -> None:
    beside_baseline("opening a bundle and taking one variant", "take", *tiny_bundle(10))
    if not has_gpu():
        print("skipped: loading needs a GPU")
        return
    beside_baseline("from an open bundle to a CUfunction", "load",
                    "kernel.cu", "-DW=4", "--arch=native", "-o", "native.gpkb")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "share/examples/kernels", folder, dirs_exist_ok=True)
        os.chdir(folder)
        os.environ.update(GPUKERN_CACHE_DIR=f"{folder}/cache", CUPY_CACHE_DIR=f"{folder}/cupy")
        usual = {"cpu": without_gpu, "gpu": with_gpu}
        parts = {**usual, "baseline": baseline}
        for name in sys.argv[1:] or usual:
            parts[name]()


if __name__ == "__main__":
    main()
