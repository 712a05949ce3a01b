"""Reductions on a made-up driver with no memory pools. tests/on_gpu/test_reduce_api.py uses a real one."""

from poolless_driver import run_application

APPLICATION = """
from c_interface import I32
from reduce_api import SUM

reducer = library.make("reducer_create", library.cache, SUM, I32, -1)
for stream in [*range(1, 41), 1, 999, 999]:
    library.call("reduce_device", reducer, 256, 1 << 20, 0, 256, stream)
library.c.gpukern_reducer_destroy(reducer)
library.c.gpukern_cache_close(library.cache)
"""


def test_any_number_of_streams_take_turns_and_no_capture_is_spoilt(project):
    printed = run_application(project, APPLICATION)
    assert "spoilt" not in printed and "allowed free" in printed and "allowed unload" in printed

    calls = [line.split() for line in printed.splitlines() if not line.startswith("allowed")]
    launches = [index for index, call in enumerate(calls) if call[0] == "launch"]
    assert len(launches) == 43
    last_use = {}
    for index in launches:
        _, stream, scratch = calls[index]
        before = last_use.setdefault(scratch, index)
        if calls[before][1] != stream:
            assert calls[before + 1][:2] == ["record", calls[before][1]]
            assert calls[index - 1] == ["wait", stream, calls[before + 1][2]]
        last_use[scratch] = index
    assert len(last_use) == 17, "the graph, which stream 999 captures, has a part of its own"
