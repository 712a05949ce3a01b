"""Types the commands of the README and the guide into a shell, and compares what they print, but for the numbers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from project import BUILD, ROOT
from sanitizers import not_sanitized

# The real ./dev has built everything, and is what runs this test.
DEV = '#!/bin/sh\ncase $1 in build | test) ;; run) shift; exec build/bin/gpukern "$@" ;; *) exit 2 ;; esac\n'

TRAIN = """
import sys
sys.path.insert(0, {support!r})
import ctypes, nvrtc_client
job = nvrtc_client.job("__global__ void k() {{}}", "-arch=sm_80")
sys.exit(nvrtc_client.perform(ctypes.CDLL({nvrtc!r}), job)["code"])
"""


def steps_of(page):
    """Each command with the lines that it prints; None where the page shows none."""
    steps = []
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for line in block.splitlines():
            if language == "sh" or line.startswith("$ "):
                steps.append((line.removeprefix("$ "), None if language == "sh" else []))
            else:
                steps[-1][1].append(line)
    return steps


def pattern_of(lines):
    """A line of dots stands for any lines."""
    def one(line):
        pieces = re.split(r"(?<=in )(?:\d+ min )?[\d.]+ (?:m?s|[KM]iB)\b|\d+(?= bytes)", line)
        return r"[\d.]+(?: min \d+)?(?: \w+)?".join(map(re.escape, pieces)) + "\n"
    return "".join(r"(?:.*\n)*?" if line == "..." else one(line) for line in lines)


@not_sanitized("a plain program cannot load the library")
@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_a_page_does_what_it_shows(project, nvrtc12, nvrtc13, page):
    shutil.copytree(ROOT / "share", project / "share")
    (project / "build").symlink_to(BUILD)
    project.write("dev", DEV).chmod(0o755)
    project.write("share/examples/kernels/train.py", TRAIN.format(support=str(ROOT / "tests/support"),
                                                                  nvrtc=nvrtc13["path"]))
    project.env.setdefault("XDG_DATA_HOME", os.path.expanduser("~/.local/share"))
    project.env.update(HOME=str(project.base), LD_LIBRARY_PATH=str(Path(nvrtc13["path"]).parent))

    steps = steps_of(ROOT / page)
    assert len(steps) > 8
    script = "".join(f"{command}\necho \"<exit $?>\"\n" for command, _ in steps)
    printed = subprocess.run(["bash", "-c", script], cwd=project.folder, env=project.env, stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=1800).stdout
    outcomes = re.findall(r"(.*?)<exit (\d+)>\n", printed, re.DOTALL)
    for (command, lines), (output, code) in zip(steps, outcomes, strict=True):
        assert code == "0" and (lines is None or re.fullmatch(pattern_of(lines), output)), f"$ {command}\n{output}"
