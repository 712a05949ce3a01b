"""All that works with NVRTC also works with --device-only."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from library_client import ask_library
from nvcc import BARE
from project import kernel, wait_until

WORDS = ["k.cu", "--device-only", *BARE]


def write_family(project, **more):
    project.write("inc/v.h", "#define V 1000")
    project.write("k.cu", kernel("V + $W$", "#include <v.h>\nint main() {}"))
    project.write("gpukern.json", {"kernels": [{"name": "k", "sources": ["k.cu"], "device_only": True,
                                                "include": ["inc"],
                                                "options": list(BARE), "params": {"W": [1, 2]}, **more}]})


def test_every_kind_of_header(project):
    for name, value in ("beside.h", 2), ("inc/far.h", 3), ("forced.h", 5), ("memory.txt", "$W$"), ("inc/given.h", 0):
        project.write(name, f"#pragma once\nconstexpr int {Path(name).stem} = {value};")
    project.write("inc/nested.h", '#include "given.h"\n#include <given.h>')
    project.write("k.cu", kernel("beside * far * forced * memory", '#include "beside.h"\n#include <far.h>\n'
                                 '#include <nested.h>\n#include "given.h"'))
    assert ", 210;" in project.ptx(*WORDS, "-Iinc", "--header", "given.h=memory.txt", "--set=W=7", "-include=forced.h")


def test_messages_have_the_users_files_and_lines(project):
    project.write("inc/a.h", "\n__device__ int f() { return in_header; }\n")
    project.write("k.cu", "$LONG$\n#include <a.h>\n" + kernel("in_source"))
    words = ["compile", *WORDS, "-Iinc", "--set", "LONG=int a;\nint b;\nint c;"]
    message = project.error(*words, code=1)
    assert re.search(r"^inc/a\.h\(2\): error.*in_header", message, re.MULTILINE)
    assert re.search(r"^k\.cu\(4\): error.*in_source.*\n(.*\n){2} +4 \| extern", message, re.MULTILINE)

    project.write("inc/a.h", "\n#include <absent.h>\n")
    message = project.error(*words, code=1)
    assert "inc/a.h(2): fatal error: absent.h: No such file" in message and "2 | #include <absent.h>" in message
    assert "included at line 2 of k.cu" in message and ".gpukern" not in message


def test_a_warning_comes_back_with_a_hit(project):
    project.write("k.cu", kernel("1; int unused", "#warning look"))
    for _ in range(2):
        log = project.run("compile", *WORDS).stderr
        assert "k.cu(1): warning: #warning look" in log and re.search(r"k\.cu\(2\): warning.*unused", log)


def test_bundles_shards_remotes_budgets_and_depfiles(project):
    write_family(project)
    for shard in "0/2", "1/2":
        project.run("warm", "gpukern.json", "--arch=80", "--shard", shard, "--remote=remote", "--push")
    other = project.clone("other")
    other.env["GPUKERN_CACHE_DIR"] = str(other / "cache")
    other.run("warm", "gpukern.json", "--arch=80", "--no-compile", "--remote", project / "remote", "-o", "app.gpkb",
              "--depfile", "app.d")
    assert " inc/v.h" in (other / "app.d").read_text()
    assert other.result("inspect", "app.gpkb", "--set=W=2", "--arch=sm_80")["compiler"].startswith("nvcc")
    assert "1002" in other.ptx("app.gpkb", "--set=W=2", "--arch=80", "--nvcc=/absent")

    write_family(project, budget={"registers": 1})
    assert "budget" in project.error("warm", "gpukern.json", "--arch=80", code=1)


def test_the_library_compiles_and_its_recording_replays(project):
    write_family(project)
    project.env["GPUKERN_RECORD"] = str(project / "app.jsonl")
    assert ask_library(project, {"source": "gpukern.json", "arch": "sm_80", "set": {"W": 2}}, params=["W"])[0] == ["2"]
    del project.env["GPUKERN_RECORD"]
    assert project.result("warm", "app.jsonl")["status"] == "hit"
    assert project.result("warm", "app.jsonl", "--arch=90", "-ccbin", "gcc")["status"] == "compiled"
    assert project.status("gpukern.json", "--set=W=2", "--arch=sm_90") == "hit"


def recording(project, **fields):
    line = {"gpukern": 1, "id": "0" * 32, "nvrtc": "13.0", "nvrtc_build": "0" * 32, "kind": "request",
            "arch": "compute_80", "name": "k", "params": [], "program": "k.cu", "folder": str(project.folder),
            "include": [], "pre_include": [], "default_includes": True, "device_only": True, "options": [],
            "name_expressions": [], "source": kernel("4711"), "headers": [], **fields}
    line["options"] = [*BARE, *line["options"]]
    return project.write("app.jsonl", json.dumps(line, separators=(",", ":")) + "\n")


def test_a_recording_of_the_first_release_is_compiled_by_nvcc(project):
    options = ["--std=c++17", "--device-int128", "--ptxas-options=-O2", "-Xcudafe=--promote_warnings", "-DA=1,2"]
    assert project.result("warm", recording(project, options=options))["compiler"].startswith("nvcc")


@pytest.mark.parametrize("option", [
    "--compiler-bindir={ran}", "-ccbin={ran}", "--compiler-options=-wrapper", "--compiler-options=-B{folder}",
    "--compiler-options=-fplugin={ran}", "--compiler-options=-specs={ran}", "--compiler-options=@{ran}",
    "--compiler-options=-Wp,-fplugin={ran}", "--compiler-options=-O2;{ran}", "-Xcompiler=-wrapper,{ran}", "-D@{ran}",
    "--ptxas-options=;{ran}", "-Xcudafe=`{ran}`", "--std=$({ran})", "--run", "--options-file={ran}",
    "-DA=`{ran}`$({ran})"])
def test_a_recording_cannot_choose_a_program(project, option):
    ran = project.write("gcc", f"#!/bin/sh\necho > {project / 'marker'}\n")
    ran.chmod(0o755)
    done = project.run("warm", recording(project, options=[option.format(ran=ran, folder=project.folder)]), code=None)
    assert done.returncode in (0, 1, 2) and not (project / "marker").exists()


@pytest.mark.parametrize("debug", [[], ["-lineinfo"]], ids=["plain", "debug"])
def test_the_users_text_stays_text(project, debug):
    odd = "a b,'$(exit 1)`exit 1`;größe"
    project.write(f"{odd}/inc {odd}/v.h", "#define V 4000")
    project.write(f"{odd}/{odd}.cu", kernel("V + sizeof(TEXT)", "#include <v.h>\n#warning here"))
    project.write("gpukern.json", {"kernels": [{
        "name": "k", "sources": [f"{odd}/{odd}.cu"], "include": [f"{odd}/inc {odd}"], "device_only": True,
        "defines": {"TEXT": r'"`a`, $(b) \\ \" c"'}, "options": [*BARE, *debug]}]})
    done = project.run("compile", "gpukern.json", "-o", "-")
    assert f", {4000 + len('`a`, $(b) x x c') + 1};" in done.stdout and f"{odd}.cu(2): warning" in done.stderr


@pytest.mark.parametrize("words, phrase", [
    (["-Xcompiler", "-fplugin=x.so"], "may run a program"), (["-Xcompiler", "--sysroot=/x"], "name that with -ccbin"),
    (["-default-device"], "an option of NVRTC"), (["--nvrtc-option=--new"], "is for NVRTC"), (["-x", "c++"], "-x cu"),
    (["-std=c++99"], "nvcc refuses it"), (["-time", "t.csv"], "not supported")], ids=str)
def test_an_option_that_cannot_work_is_refused(project, words, phrase):
    project.write("k.cu", kernel())
    assert phrase in project.error("compile", *WORDS, *words)


def test_a_missing_program_is_named_with_the_way_to_get_it(project):
    project.write("k.cu", kernel())
    assert "there is no nvcc at" in project.error("compile", *WORDS, "--nvcc", project.folder, code=3)
    assert "apt install g++" in project.error("compile", *WORDS, "-ccbin", "g++-0", code=3)
    assert "is not nvcc" in project.error("compile", *WORDS, "--nvcc", "/bin/true", code=3)
    project.run("compile", "k.cu", "-ccbin", "g++-0", "--nvcc", "/absent")


@pytest.mark.parametrize("hidden, phrase",
                         [("nvcc", "conda install -c conda-forge cuda-nvcc"), ("gcc", "apt install g++")])
def test_without_the_programs_the_cache_serves_while_its_own_headers_match(project, hidden, phrase):
    """A mount namespace hides them."""
    del project.env["GPUKERN_NVCC"]
    project.env["PATH"] = "/usr/bin:/bin"
    paths = [found["path"] for found in project.json("inspect", "--toolchains")["nvcc"]] + ["/usr/local/bin/nvcc"]
    hide = "".join(f"mount --bind /dev/null '{os.path.realpath(path)}' && "
                   for path in (paths if hidden == "nvcc" else ["/usr/bin/gcc"]) if os.path.exists(path))

    def without(*command):
        return subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", hide + 'exec "$@"', "sh", *command],
                              cwd=project.folder, env=project.env, capture_output=True, text=True)

    if without("true").returncode != 0:
        pytest.skip("mount namespaces are not allowed here")
    project.write("k.cu", kernel("1", "#include <own.h>\n#include <stdint.h>"))
    project.write("inc/own.h", "// One")
    project.run("compile", *WORDS, "-Iinc")
    done = without(project.tool, "compile", *WORDS, "-Iinc")
    assert ": hit" in done.stdout, done.stderr
    project.write("inc/own.h", "// Two")
    done = without(project.tool, "compile", *WORDS, "-Iinc")
    assert done.returncode == 3 and phrase in done.stderr


def test_a_host_compiler_that_cannot_be_watched_is_refused(project):
    project.write("k.cu", kernel())
    project.write("cc", '#!/bin/sh\nexec env -u LD_PRELOAD gcc "$@"\n').chmod(0o755)
    assert "cannot see which files" in project.error("compile", *WORDS, "-ccbin", "./cc", code=3)


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link.with_name("comm").read_text().strip()] * os.readlink(link).startswith(str(folder))
        except OSError:
            pass
    return found


@pytest.mark.parametrize("end, phrase", [("--timeout=1", "--timeout"), ("--memory-limit=150M", "--memory-limit"),
                                         (signal.SIGKILL, None)], ids=["time", "memory", "kill"])
def test_a_limit_or_a_kill_ends_every_process_and_leaves_no_file(project, end, phrase):
    """The preprocessor keeps a macro's argument in memory, and this one doubles forty times."""
    project.write("k.cu", "#define M0 1+\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
                  + "#define SAME(x) x\nint x = SAME(M40) 1;")
    temporary = project / "tmp"
    temporary.mkdir()
    project.env["TMPDIR"] = str(temporary)
    process = project.start("compile", *WORDS, *[end] * bool(phrase))
    if not phrase:
        wait_until(lambda: "cc1plus" in processes_in(temporary) and list(temporary.glob("*/k.cpp1.ii")))
        process.send_signal(end)
    assert (phrase or "") in process.communicate()[1]
    wait_until(lambda: not processes_in(temporary) and not list(temporary.iterdir()), seconds=10)


def test_an_in_memory_header_beside_a_file_of_its_name(project):
    project.write("given.txt", "#define V 7")
    project.write("lib/cfg.h", "#define V 1")
    project.write("lib/computed.h", "#include NAME")
    project.write("lib/plain.h", '#include "cfg.h"')
    words = [*WORDS, "--header", "cfg.h=given.txt"]
    for includes, value in ('#define NAME "cfg.h"\n#include "lib/computed.h"', 7), ('#include "lib/cfg.h"', 1):
        project.write("k.cu", kernel("V", includes))
        assert f", {value};" in project.ptx(*words)
    project.write("k.cu", kernel("V", '#include "lib/plain.h"\n#undef V\n#include "lib/cfg.h"'))
    assert "cannot tell whether" in project.error("compile", *words)
