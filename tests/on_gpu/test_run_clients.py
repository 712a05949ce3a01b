"""Real applications under `gpukern run`. Each checks its own answers, and is skipped if this Python lacks it."""

import importlib.util
import json
import re
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("client, modules",
                         [("cupy", "cupy"), ("torch", "torch"), ("cuda_core", "cupy cuda cuda.core")])
def test_a_second_run_compiles_nothing(project, client, modules):
    for module in modules.split():
        if importlib.util.find_spec(module) is None:
            pytest.skip(f"{module} is not installed")

    def run(own_cache, *words):
        (project / own_cache).mkdir()
        for variable in "CUPY_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH", "CUDA_CACHE_PATH":
            project.env[variable] = str(project / own_cache)
        script = Path(__file__).parent / f"clients/with_{client}.py"
        return project.run("run", "-v", *words, sys.executable, script).stderr

    project.env["GPUKERN_CACHE_DIR"] = str(project.cache)
    assert re.search(r"\d+ hits?, [1-9]\d* compiles?;", run("first", "--record", "app.jsonl"))
    assert re.search(r"[1-9]\d* hits?, 0 compiles;", run("second", "--no-compile"))
    kinds = {json.loads(line)["kind"] for line in (project / "app.jsonl").read_text().splitlines()}
    assert kinds == ({"call", "link"} if client == "cuda_core" else {"call"})
