"""Large caches, a remote and shards. Usage: fleet_speed.py [large] [pull] [shards]

GPUKERN_TEST_BUILD names the build folder if it is not ./build. `pull` needs nginx.
"""

import asyncio
import contextlib
import json
import os
import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from cache_speed import ROOT, TOOL, median_seconds, run

SAMPLES = ROOT / "share/examples/kernels"


def seconds(*words: str) -> float:
    return median_seconds(1, partial(run, TOOL, *words))[0]


def large() -> None:
    hit = ["compile", str(SAMPLES / "kernel.cu"), "-DW=4", "--arch", "sm_80", "-o", "out.cubin", "--cache-dir"]
    for count in ("100", "10000", "100000"):
        run(TOOL, *hit, count)
        run(str(Path(TOOL).parents[1] / "lib/gpukern-tests/fill_cache"), count, count)
    os.sync()
    small, big = median_seconds(1000, partial(run, TOOL, *hit, "100"), partial(run, TOOL, *hit, "100000"))
    print(f"a hit among 100 entries: {small * 1e3:.2f} ms; among 100,000: {big * 1e3:.2f} ms; ratio {big / small:.2f}")
    for count in ("10000", "100000"):
        cache = ("--cache-dir", count)
        half = json.loads(subprocess.check_output([TOOL, "cache", "stats", "--json", *cache]))["bytes"] // 2
        print(f"{count} entries: verify {seconds('cache', 'verify', *cache):.2f} s,",
              f"trim to half {seconds('cache', 'trim', '--max-size', str(half), *cache):.2f} s")


@contextlib.contextmanager
def delayed(port: int, latency: float) -> Iterator[int]:
    """A relay to `port` that holds up each request and each new connection, and gives its own port."""
    async def pump(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
        while data := await source.read(1 << 16):
            await asyncio.sleep(delay)
            sink.write(data)
        sink.close()

    async def relay(requests: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        await asyncio.sleep(latency)
        replies, server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pump(requests, server, latency), pump(replies, client, 0))

    loop = asyncio.new_event_loop()
    listener = loop.run_until_complete(asyncio.start_server(relay, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield listener.sockets[0].getsockname()[1]
    loop.call_soon_threadsafe(listener.close)


def pull() -> None:
    nginx = runpy.run_path(str(ROOT / "tests/support/servers.py"))["nginx"]
    os.environ["no_proxy"] = "127.0.0.1"
    # Each variant has code of its own, so no two share a result.
    Path("k.cu").write_text((SAMPLES / "kernel.cu").read_text() + "\n__global__ void mark(int* out) { *out = N; }\n")
    numbers = "N=" + ",".join(map(str, range(1000)))
    warm = ["warm", "k.cu", "-I", str(SAMPLES), "-DW=4", "--each-define", numbers, "-q"]
    with nginx(Path("nginx").resolve()) as port, delayed(port, 0.05) as far_port:
        compiling = seconds(*warm, "--arch", "sm_80", "--cache-dir", "first")
        print(f"compiling 1,000 cubins: {compiling:.1f} s")
        run(TOOL, *warm, "--arch", "sm_80", "--cache-dir", "first", "--remote", f"http://127.0.0.1:{port}", "--push")
        for arch in ("compute_80", "sm_80"):
            for name, number in (("loopback", port), ("50 ms away", far_port)):
                took = seconds(*warm, "--arch", arch, "--no-compile", "--cache-dir", "empty",
                               "--remote", f"http://127.0.0.1:{number}")
                ratio = f", {compiling / took:.0f} times as fast" if arch == "sm_80" else ""
                print(f"pulling 1,000 for {arch}, {name}: {took:.2f} s{ratio}")
                shutil.rmtree("empty")


def shards() -> None:
    """Work is the compile time that one whole run recorded for each item."""
    def results(*words: str) -> list[int]:
        output = subprocess.check_output([TOOL, "warm", "--cache-dir", "cache", "--json", "-q", *words])
        return [result["compile_ms"] for result in json.loads(output)["results"]]

    for arch in ("all", "all-major", "80"):
        whole = results("--arch", arch)
        work = [sum(results("--arch", arch, "--no-compile", "--shard", f"{index}/8")) for index in range(8)]
        print(f"--arch {arch}: {len(whole)} items, {sum(whole) / 1e3:.0f} s of work;",
              f"the largest of 8 shards has {max(work) / statistics.mean(work):.2f} times the mean")


if __name__ == "__main__":
    benchmarks = {"large": large, "pull": pull, "shards": shards}
    for chosen in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            benchmarks[chosen]()
