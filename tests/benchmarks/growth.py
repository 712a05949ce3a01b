"""How the tool's CPU time and peak memory grow with its input, and how soon it refuses input past a limit.

Usage: growth.py [WORD...] measures only the rows whose names hold one of the words. GPUKERN_GROWTH_SCALE multiplies the
sizes. It needs GNU time, since a program that Python starts would inherit Python's peak of memory.
"""

import json
import os
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from cache_speed import ROOT, TOOL, find

LIMITS = runpy.run_path(str(ROOT / "tests/support/past_limits.py"))
KERNEL: str = LIMITS["KERNEL"]
SCALE = float(os.environ.get("GPUKERN_GROWTH_SCALE", 1))
PLAIN_NVRTC = """
import json, sys
from pathlib import Path
from direct_nvrtc import compile_here, load
library, names = json.loads(Path("plain.json").read_text())
options = ["-arch=sm_80", "--no-cache", *sys.argv[1:]]
sys.exit(not compile_here(load(library), "k.cu", Path("k.cu").read_bytes(), options, {}, names)["ok"])
"""

Words = list[str]


class Cost(NamedTuple):
    """Of a process and those that it waited for. The memory is that of the largest."""

    cpu_seconds: float
    megabytes: float


def cost_of(command: Words, code: int = 0, phrase: str = "", **options: Any) -> Cost:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([find("time"), "-qf%M", "-opeak", *command], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, errors="replace", **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != code or phrase not in done.stderr:
        sys.exit(f"{' '.join(command)[:200]}: exit {done.returncode}\n{done.stderr[:2000]}")
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
                int(Path("peak").read_text()) * 1024 / 1e6)


@contextmanager
def fresh_folder() -> Iterator[Path]:
    """It is the working folder, and has a cache of its own that knows the toolchains."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["GPUKERN_CACHE_DIR"] = folder + "/cache"
        Path("first.cu").write_text(KERNEL)
        cost_of([TOOL, "compile", "first.cu"])
        yield Path(folder)
        os.chdir(ROOT)


def files(names: Words, text: str = "") -> Words:
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    return names


def numbered(pattern: str, n: int) -> Words:
    return [pattern.replace("#", str(i)) for i in range(n)]


def manifest(source: str = KERNEL, **fields: Any) -> Words:
    LIMITS["manifest"](Path(), **fields)
    files(["k.cu"], source)
    return ["m.json"]


def grid(n: int) -> Words:
    return [*manifest(params={"A": [*range(n // 20)], "B": [*range(10)]}, defines={"A": "$A$", "B": "$B$"}),
            "--arch", "80,90"]


def kernels(n: int) -> Words:
    sources = files(["k.cu"], KERNEL)
    listed = [{"name": name, "sources": sources} for name in numbered("k#", n)]
    return files(["m.json"], json.dumps({"kernels": listed}))


def parameters(n: int, **fields: Any) -> Words:
    return manifest("".join(numbered("// $P#$\n", n)), params=dict.fromkeys(numbered("P#", n), 1), **fields)


def derived_chain(n: int) -> Words:
    return manifest(params={"P0": 0, **{f"P{i + 1}": {"expr": f"P{i} + 1"} for i in range(n)}}, where=f"P{n} > 0")


def selected_rows(n: int) -> Words:
    rows = manifest("$A$", rows=[{"A": value} for value in numbered("v#", n)])
    return [*rows, "--each", "A=" + ",".join(numbered("v#", n)[::2])]


def per_arch(n: int) -> Words:
    layers = {"80" + ",80" * (i % 100) + ",90" * (i // 100): {"params": {f"P{i}": 1}} for i in range(n)}
    return [*manifest("".join(numbered("// $P#$\n", n)), per_arch=layers), "--arch", "80"]


def recording(n: int) -> Words:
    LIMITS["recording"](Path(), [])
    line = Path("r.jsonl").read_text()
    return files(["r.jsonl"], "".join(numbered(line.replace("void k", "void k#"), n)))


def bundle(n: int) -> Words:
    """A value that only a condition reads changes no code, so one compile serves every variant."""
    cost_of([TOOL, "warm", *same_code(n), "-o", "b.gpkb"])
    return ["b.gpkb"]


def same_code(n: int) -> Words:
    return manifest(params={"A": [*range(n)]}, where="A >= 0")


def include_folders(n: int) -> Words:
    folders = [str(Path(name).parent) for name in files(numbered("f#/other.h", n))]
    files([folders[-1] + "/last.h"])
    return manifest("#include <last.h>\n" + KERNEL, include=folders)


def headers_on_disk(n: int) -> Words:
    return manifest("".join(f'#include "{name}"\n' for name in files(numbered("h#.h", n))) + KERNEL)


def constants(n: int) -> Words:
    chain = "".join(f"constexpr int c{i + 1} = c{i} + 1;\n" for i in range(n))
    return manifest(f"constexpr int c0 = 0;\n{chain}__global__ void k(int* out) {{ *out = c{n}; }}\n")


def name_expressions(n: int) -> Words:
    return manifest("template <int> __global__ void k() {}\n", names=numbered("k<#>", n))


class Dimension(NamedTuple):
    """`write` makes an input of a size. Each of `commands` is run on it in turn, and has a row."""

    name: str
    size: int
    write: Callable[[int], Words]
    commands: tuple[str, ...] = ("inspect",)


PLAIN = "NVRTC alone"
# The tool asks for the assembler's report, which NVRTC builds in a time that is quadratic in the number of kernels.
PLAIN_WITH_REPORT = PLAIN + " --ptxas-options=-v"
COMPILE = "compile --emit cubin --arch 80"
COLD_THEN_HITS = (COMPILE, COMPILE + " --json", "inspect --arch 80")
DIMENSIONS = [
    Dimension("results that miss", 10_000, grid, ("inspect", "inspect --json", "warm --no-compile",
                                                  "compile --no-compile --json")),
    Dimension("results that hit", 2000, same_code, ("warm", "warm --json", "compile -o out/", "inspect")),
    Dimension("kernels of a manifest", 3000, kernels),
    Dimension("inputs", 1000, lambda n: files(numbered("k#.cu", n), KERNEL)),
    Dimension("parameters", 5000, parameters, ("inspect", "inspect --json", "inspect --arch 80,90")),
    Dimension("parameters with arch_specific", 5000, lambda n: parameters(n, arch_specific="P0 == 0")),
    Dimension("derived parameters", 5000, derived_chain),
    Dimension("values with one_of", 3000,
              lambda n: manifest("$A$", params={"A": {"values": numbered("v#", n), "one_of": numbered("v#", n)}})),
    Dimension("rows", 3000, lambda n: manifest("$A$", rows=[{"A": i} for i in range(n)])),
    Dimension("rows chosen with --each", 3000, selected_rows),
    Dimension("where conditions", 10_000, lambda n: manifest(where=numbered("arch != -#", n))),
    Dimension("terms of an expression", 100_000, lambda n: manifest(where="+".join(["arch"] * n))),
    Dimension("per_arch entries", 300, per_arch),
    Dimension("placeholders", 200_000, lambda n: manifest("$A$;\n" * n, params={"A": 1})),
    Dimension("sources", 1000, lambda n: manifest(sources=files(numbered("f#/k.cu", n)))),
    Dimension("in-memory headers", 5000, lambda n: manifest(headers=dict.fromkeys(numbered("h#.h", n), "k.cu"))),
    Dimension("defines", 2000, lambda n: manifest(defines=numbered("D#=1", n)), COLD_THEN_HITS),
    Dimension("options of a manifest", 10_000, lambda n: manifest(options=numbered("--diag-suppress=#", n))),
    Dimension("options of a command", 2000, lambda n: [*manifest(), *numbered("-DD#=1", n)]),
    Dimension("values of a command", 1000, lambda n: [*parameters(n), *numbered("--set=P#=2", n)]),
    Dimension("include folders", 500, include_folders, COLD_THEN_HITS),
    Dimension("headers on disk", 500, headers_on_disk, COLD_THEN_HITS),
    Dimension("lines of a recording", 2000, recording),
    Dimension("variants of a bundle", 2000, bundle),
    Dimension("chain of constants", 2000, constants, (PLAIN, *COLD_THEN_HITS)),
    Dimension("name expressions", 200, name_expressions, (PLAIN, PLAIN_WITH_REPORT, *COLD_THEN_HITS)),
    Dimension("kernels of a module", 200, lambda n: manifest("".join(numbered("__global__ void k#() {}\n", n))),
              (*COLD_THEN_HITS, "inspect --arch 80,90")),
]


def cost_of_plain_nvrtc(options: Words) -> Cost:
    toolchains = json.loads(subprocess.check_output([TOOL, "inspect", "--toolchains", "--json"]))["toolchains"]
    names = json.loads(Path("m.json").read_text())["kernels"][0].get("names", [])
    Path("plain.json").write_text(json.dumps([toolchains[0]["path"], names]))
    return cost_of([sys.executable, "-c", PLAIN_NVRTC, *options],
                   env={**os.environ, "PYTHONPATH": str(ROOT / "tests/support")})


def costs_at(dimension: Dimension, size: int) -> list[Cost]:
    with fresh_folder():
        words = dimension.write(size)
        return [cost_of_plain_nvrtc(command.removeprefix(PLAIN).split()) if command.startswith(PLAIN) else
                cost_of([TOOL, *command.split(), *words], code=4 if "--no-compile" in command else 0)
                for command in dimension.commands]


def print_growth(is_wanted: Callable[[str], bool]) -> None:
    print("Only a row's first compile runs NVRTC, and counts its time and memory; all else is the tool's own.\n")
    print(f"{'what grows':30}{'command':40}      N   CPU s at 10 N  ratio    MB at 10 N  ratio")
    for dimension in filter(lambda dimension: is_wanted(dimension.name), DIMENSIONS):
        size = int(dimension.size * SCALE)
        for command, small, large in zip(dimension.commands, costs_at(dimension, size), costs_at(dimension, 10 * size)):
            print(f"{dimension.name:30}{command:40}{size:7}{small.cpu_seconds:8.3f}{large.cpu_seconds:8.3f}"
                  f"{large.cpu_seconds / small.cpu_seconds:7.1f}{small.megabytes:6.0f}{large.megabytes:8.0f}"
                  f"{large.megabytes / small.megabytes:7.1f}", flush=True)


def print_refusals(is_wanted: Callable[[str], bool]) -> None:
    cap = (LIMITS["MEMORY_CAP"],) * 2
    print(f"\n{'past the limit, under 1 GB':30}{'seconds':>8}{'CPU s':>8}{'MB':>6}")
    for name, (write, phrase) in LIMITS["CASES"].items():
        if not is_wanted(name):
            continue
        with fresh_folder() as folder:
            words = write(folder)
            start = time.perf_counter()
            cost = cost_of([TOOL, *words], 2, phrase, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap))
            print(f"{name.replace('_', ' '):30}{time.perf_counter() - start:8.2f}{cost.cpu_seconds:8.2f}"
                  f"{cost.megabytes:6.0f}", flush=True)


def main() -> None:
    def is_wanted(name: str) -> bool:
        return any(word.replace("_", " ") in name.replace("_", " ") for word in sys.argv[1:] or [""])

    print_growth(is_wanted)
    print_refusals(is_wanted)


if __name__ == "__main__":
    main()
