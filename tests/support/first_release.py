"""What the first release was asked in order to make tests/golden/first_release, so that the tests can ask the same.

Usage: first_release.py TOOL NVRTC_12_9 NVRTC_13, with that release's tool, makes those files again. They pin what users
have stored, so there is no reason to.
"""

import json
import os
import shutil
import sys
from pathlib import Path

from nvrtc_client import command, job
from nvrtc_session import Kit, Session
from project import ROOT, Project, kernel

GOLDEN = ROOT / "tests/golden/first_release"
MADE_IN = Path("/tmp/gpukern-golden/work")

COMPILES = [("k.cu", "-Iinc", "-DW=33", "--arch", "86", "--emit", emit) for emit in ("ptx", "cubin", "ltoir")]
WARMS = {"code.gpkb": ("gpukern.json", "--arch", "80,90"),
         "ltoir.gpkb": ("gpukern.json", "--arch", "80", "--emit", "ltoir")}
WRONG_COMPILES = {"shadow": ("shadow.cu", "-Iinc", "--header", "inc/cfg.h=generated.h"), "date": ("date.cu",),
                  "pow": ("pow.cu",), "spills": ("spills.cu", "--arch", "sm_90")}


def calls(folder):
    with_header = kernel("TILE", "#include <tile.h>")
    return [job(with_header, f"-arch={arch}", f"-I{folder}/inc", name=folder / "call.cu")
            for arch in ("compute_80", "sm_90")]


def calls_from_root():
    """LTO IR holds the working folder, and every machine has this one."""
    return [job(kernel("V", '#include "v.h"'), "-arch=sm_80", "-dlto", headers={"v.h": "#define V 4400"})]


def wrong_calls(folder):
    shadow = job((folder / "shadow.cu").read_text(), f"-I{folder}/inc",
                 headers={"inc/cfg.h": (folder / "generated.h").read_text()})
    return [shadow, job(kernel("length", "#include <cuda/log.h>"), f"-I{folder}"),
            job(kernel("sizeof(PASTE(__FI, LE__))", "#define PASTE(a, b) a##b"), name=folder / "pasted.cu"),
            job((folder / "date.cu").read_text())]


def calls_after_a_replacement():
    return [job(kernel("5500"), *options) for options in (["-arch=sm_89"], ["-arch=sm_87", "-dlto"])]


def bundle_tuned_choice(project):
    """The tuning file is from that release's `tune` on an H200."""
    project.run("warm", GOLDEN / "tuned/gpukern.json", "--arch", "90", "--no-cache", "-o", GOLDEN / "tuned.gpkb")


def make(tool, nvrtc12, nvrtc13):
    shutil.rmtree(MADE_IN.parent, ignore_errors=True)
    MADE_IN.parent.mkdir()
    project = Project(MADE_IN.parent)
    shutil.copytree(GOLDEN / "inputs", project.folder, dirs_exist_ok=True)
    project.tool = tool
    project.env["GPUKERN_NVRTC"] = nvrtc12["path"]

    for words in COMPILES:
        project.run("compile", *words, "-o", "-")
    for bundle, words in WARMS.items():
        project.run("warm", *words, "-o", GOLDEN / bundle)
    for folder, jobs in (MADE_IN, calls(MADE_IN)), ("/", calls_from_root()):
        project.run("run", "--record", MADE_IN / "app.jsonl", "--", "env", "-C", folder, *command(nvrtc12),
                    stdin=json.dumps(jobs))
    shutil.copy(project / "app.jsonl", GOLDEN)
    project.run("warm", "app.jsonl", "-o", GOLDEN / "calls.gpkb")

    bundle_tuned_choice(project)

    for name, words in WRONG_COMPILES.items():
        project.run("compile", *words, "-o", "-", *["--nvrtc", nvrtc13["path"]] * (name == "spills"))
    project.run("run", "--", *command(nvrtc12), stdin=json.dumps(wrong_calls(MADE_IN)))
    kit = Kit(project.base / "kit", [nvrtc12, nvrtc13])
    with Session(kit.library, project.env, [tool, "run", "--"]) as program:
        program.compile("/", "k.cu", kernel(), [])
        kit.install(1)
        for call in calls_after_a_replacement():
            program.compile("/", call["name"], call["source"], call["options"])

    shutil.rmtree(GOLDEN / "cache", ignore_errors=True)
    shutil.copytree(project.cache, GOLDEN / "cache", ignore=shutil.ignore_patterns("lock"))


if __name__ == "__main__":
    make(Path(sys.argv[1]), *({"path": os.path.realpath(path)} for path in sys.argv[2:]))
