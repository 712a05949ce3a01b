"""Reductions on a made-up driver with no memory pools. tests/on_gpu/test_reduce_api.py uses a real one."""

import re
import subprocess
import sys

from project import BUILD, ROOT

APPLICATION = """
import os, types
from c_interface import I32, Library
from reduce_api import SUM

library = Library(types.SimpleNamespace(env=os.environ))
reducer = library.make("reducer_create", library.cache, SUM, I32, -1)
for stream in [*range(1, 41), 1]:
    library.call("reduce_device", reducer, 256, 1 << 20, 0, 256, stream)
assert "no memory pools" in library.call("reduce_device", reducer, 256, 1 << 20, 0, 256, 999, status=3)
library.c.gpukern_reducer_destroy(reducer)
library.c.gpukern_cache_close(library.cache)
"""


def test_any_number_of_streams_take_turns_and_no_capture_is_spoilt(project):
    symbols = re.findall(r'"(cu[A-Z]\w+)"', (ROOT / "src/gpu/driver/api.cpp").read_text())
    rest = project.write("rest.c", "".join(f"__attribute__((weak)) int {name}(void) {{ return 0; }}\n"
                                           for name in symbols))
    subprocess.run(["cc", "-shared", "-fPIC", "-o", project / "libcuda.so.1", ROOT / "tests/support/poolless_driver.c",
                    rest], check=True)
    done = subprocess.run([sys.executable, "-c", APPLICATION], capture_output=True, text=True, env={
        **project.env, "LD_LIBRARY_PATH": str(project.folder), "PYTHONPATH": str(ROOT / "tests/support"),
        "GPUKERN_TEST_BUILD": str(BUILD)})
    assert done.returncode == 0, done.stderr
    assert "spoilt" not in done.stdout and "allowed free" in done.stdout and "allowed unload" in done.stdout

    calls = [line.split() for line in done.stdout.splitlines() if not line.startswith("allowed")]
    launches = [index for index, call in enumerate(calls) if call[0] == "launch"]
    assert len(launches) == 41
    last_use = {}
    for index in launches:
        _, stream, scratch = calls[index]
        before = last_use.setdefault(scratch, index)
        if calls[before][1] != stream:
            assert calls[before + 1][:2] == ["record", calls[before][1]]
            assert calls[index - 1] == ["wait", stream, calls[before + 1][2]]
        last_use[scratch] = index
    assert len(last_use) == 16
