"""A miss after any change that can alter the output, and a hit after any that cannot."""

import os
import random
import shutil
import time

import pytest

from direct_nvrtc import direct_compile
from project import BUILD, kernel

WORDS = ("k.cu", "-Ifirst", "-Isecond")


@pytest.fixture
def tree(project):
    """k.cu includes second/outer.h, which includes second/deep/inner.h. It has been compiled once."""
    project.write("k.cu", kernel("VALUE", '#include "outer.h"'))
    project.write("second/outer.h", "#include <deep/inner.h>\n")
    project.write("second/deep/inner.h", "#define VALUE 1111\n")
    assert project.status(*WORDS) == "compiled"
    return project


def assert_recompiles(project, value, reason, words=WORDS):
    before = project.result("inspect", *words)
    assert before["status"] == "miss"
    assert reason in before["reason"]
    result = project.result("compile", *words)
    assert (result["status"], result["reason"]) == ("compiled", before["reason"])
    assert value in (project / "k.ptx").read_text()
    assert project.status(*words) == "hit"


def test_a_deep_header_is_edited(tree):
    tree.write("second/deep/inner.h", "#define VALUE 2222\n")
    assert_recompiles(tree, "2222", "second/deep/inner.h changed")


def test_the_source_is_edited(tree):
    tree.write("k.cu", kernel("VALUE + 1111", '#include "outer.h"'))
    assert_recompiles(tree, "2222", "k.cu changed")


@pytest.mark.parametrize("settling_seconds", [0, 2.3])
def test_an_edit_keeps_size_and_time(tree, settling_seconds):
    header = tree / "second/deep/inner.h"
    time.sleep(settling_seconds)  # Only a file that has settled enters the memo of stamps.
    assert tree.status(*WORDS) == "hit"
    before = header.stat()
    header.write_text("#define VALUE 2222\n")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_recompiles(tree, "2222", "inner.h changed")


@pytest.mark.parametrize("path", ["outer.h", "first/outer.h", "first/deep/inner.h"])
def test_a_new_header_shadows_an_old_one(tree, path):
    tree.write(path, "#define VALUE 2222\n")
    assert_recompiles(tree, "2222", f"{path} now exists")


def test_a_header_shadows_the_toolkits(project):
    project.write("k.cu", kernel("VALUE", "#include <vector_types.h>\n#ifndef VALUE\n#define VALUE 1111\n#endif"))
    assert project.status(*WORDS) == "compiled"
    project.write("first/vector_types.h", "#define VALUE 2222\n")
    assert_recompiles(project, "2222", "first/vector_types.h")


def test_has_include_and_a_computed_include(project):
    project.write("k.cu", kernel("VALUE", '#define NAME "x.h"\n#if __has_include(NAME)\n#include NAME\n#else\n'
                                          "#define VALUE 1111\n#endif"))
    assert project.status(*WORDS) == "compiled"
    project.write("second/x.h", "#define VALUE 2222\n")
    assert_recompiles(project, "2222", "second/x.h")


def test_a_link_to_a_folder_is_moved(project):
    project.write("k.cu", kernel("VALUE", '#include "../sibling.h"\n#include <v.h>'))
    project.write("../sibling.h", "")
    for name, value in (("a", 1111), ("b", 2222)):
        project.write(f"{name}/include/v.h", '#include "../value.h"\n')
        project.write(f"{name}/value.h", f"#define VALUE {value}\n")
    (project / "first").symlink_to("a/include")
    assert project.status(*WORDS) == "compiled"
    (project / "first").unlink()
    (project / "first").symlink_to("b/include")
    assert_recompiles(project, "2222", "value.h changed")


def test_a_copy_becomes_a_link_under_pragma_once(project, each_nvrtc):
    project.write("k.cu", kernel("1111\n#include \"a.h\"\n#include \"b.h\"\n"))
    for name in ("a.h", "b.h"):
        project.write(name, "#pragma once\n+ 1111\n")
    assert "3333" in project.ptx(*WORDS)
    (project / "b.h").unlink()
    (project / "b.h").symlink_to("a.h")
    assert "2222" in direct_compile(each_nvrtc, project.folder, "k.cu", ["-arch=compute_75"])["ptx"]
    assert_recompiles(project, "2222", "b.h")


def test_include_folders_change_places(tree):
    tree.write("first/outer.h", "#define VALUE 2222\n")
    assert "2222" in tree.ptx(*WORDS)
    assert "1111" in tree.ptx("k.cu", "-Isecond", "-Ifirst")


def test_a_forced_include_is_edited(project):
    project.write("k.cu", kernel("VALUE"))
    project.write("pre/forced.h", "#define VALUE 1111\n")
    words = ("k.cu", "-include", "pre/forced.h")
    assert project.status(*words) == "compiled"
    project.write("pre/forced.h", "#define VALUE 2222\n")
    assert_recompiles(project, "2222", "pre/forced.h changed", words)


@pytest.mark.parametrize("more, reason", [
    (["--fmad=false"], "--fmad=false was added"),
    (["-DEXTRA=2"], "-DEXTRA=2 was added"),
    (["--name", "k"], "--name k was added"),
    (["--arch", "compute_80"], "compute_80"),
    (["--arch", "sm_75"], "only its PTX"),
    (["--no-default-includes"], "--no-default-includes was added"),
])
def test_an_option_changes(tree, more, reason):
    result = tree.result("compile", *WORDS, *more)
    assert result["status"] == "compiled"
    assert reason in result["reason"]


def test_another_nvrtc(project, nvrtc12, nvrtc13):
    project.write("k.cu", kernel())
    assert project.status("k.cu", "--nvrtc", nvrtc13["path"]) == "compiled"
    result = project.result("compile", "k.cu", "--nvrtc", nvrtc12["path"])
    assert result["reason"] == f"the compiler changed from NVRTC {nvrtc13['version']} to NVRTC 12.9"
    assert "release 12.9" in (project / "k.ptx").read_text()
    assert "release 13" in project.ptx("k.cu", "--nvrtc", nvrtc13["path"], "--no-compile")


def test_what_cannot_matter_still_hits(tree):
    os.utime(tree / "second/outer.h")
    tree.write("second/unrelated.h", "")
    tree.write("first/deep/unrelated.h", "")
    tree.write("second/deep/inner.h", b"\xef\xbb\xbf#define VALUE 1111\r\n")
    assert tree.status(*WORDS) == "hit"
    assert tree.status(tree / "k.cu", "-I", "./first/", f"--include-path={tree / 'second'}") == "hit"


def test_another_checkout_hits_and_is_checked_on_its_own(tree):
    other = tree.clone("another checkout")
    assert other.status(*WORDS) == "hit"
    other.write("second/deep/inner.h", "#define VALUE 2222\n")
    assert "2222" in other.ptx(*WORDS)
    assert "1111" in tree.ptx(*WORDS, "--no-compile")


def test_debug_information_holds_this_checkouts_paths(tree):
    other = tree.clone("other")
    assert str(tree.folder) in tree.ptx(*WORDS, "-lineinfo")
    assert str(other.folder) in other.ptx(*WORDS, "-lineinfo")


def test_returning_to_an_earlier_branch_hits(tree):
    for value in (2222, 3333):
        tree.write("second/deep/inner.h", f"#define VALUE {value}\n")
        assert tree.status(*WORDS) == "compiled"
    for value in (1111, 3333, 2222):
        tree.write("second/deep/inner.h", f"#define VALUE {value}\n")
        assert str(value) in tree.ptx(*WORDS, "--no-compile")


def test_equal_spellings_give_one_key(project):
    project.write("k.cu", kernel())
    spellings = [
        ["-DA=1", "-DB=2", "--fmad=false"],
        ["-D", "B=2", "-fmad", "false", "-DA"],
        ["--define-macro=A=9", "-DB=2", "-DA=1", "--fmad=true", "--fmad=false", "--opt", "aggressive", "-O3"],
    ]
    assert len({project.result("inspect", "k.cu", *words)["key"] for words in spellings}) == 1


@pytest.mark.parametrize("use", ["__TIME__", "__DATE__", "PASTE(__TI, ME__)"])
def test_the_clock_makes_a_compile_uncacheable(project, use):
    project.write("k.cu", f"#define PASTE(a, b) a##b\n__device__ char when[] = {use};" + kernel("when[out[1]]"))
    assert "not cached" in project.run("compile", "k.cu").stderr
    assert project.status("k.cu") == "compiled"


def test_the_clock_is_real_where_its_use_is_seen_and_stands_still_elsewhere(project):
    project.write("k.cu", kernel("1000 * (__DATE__[9] - '0') + 100 * (__DATE__[10] - '0')"))
    assert f", {time.gmtime().tm_year % 100}00;" in project.ptx("k.cu")
    project.write("k.cu", kernel("PASTE(__TI, ME__)[7]", "#define PASTE(a, b) a##b"))
    cached = project.ptx("k.cu")
    time.sleep(1)
    assert project.ptx("k.cu", "--no-cache") == cached


def test_a_clock_macro_in_a_comment_does_not(project):
    project.write("k.cu", kernel(before="// Never use __TIME__."))
    assert [project.status("k.cu") for _ in range(2)] == ["compiled", "hit"]


def test_failures_are_not_cached(project):
    project.write("k.cu", kernel(before='#include "late.h"'))
    project.run("compile", "k.cu", code=1)
    assert project.json("cache", "stats")["entries"] == 0
    project.write("late.h", "")
    assert project.status("k.cu") == "compiled"


def test_a_worker_that_cannot_observe_caches_only_what_includes_nothing(tree):
    """Renaming the worker's hooks leaves NVRTC bound to the C library, as an unknown release might be."""
    for part in ("bin", "lib/gpukern"):
        shutil.copytree(BUILD / part, tree.base / "blind" / part)
    worker = tree.base / "blind/lib/gpukern/gpukern-worker"
    worker.write_bytes(worker.read_bytes().replace(b"__xstat", b"__ystat"))
    tree.tool = tree.base / "blind/bin/gpukern"
    shutil.rmtree(tree.cache)

    for value in ("1111", "2222"):
        tree.write("second/deep/inner.h", f"#define VALUE {value}\n")
        done = tree.run("compile", *WORDS, "-o", "-")
        assert value in done.stdout
        assert "cannot be observed" in done.stderr
    tree.write("plain.cu", kernel())
    assert [tree.status("plain.cu") for _ in range(2)] == ["compiled", "hit"]


class HeaderChurn:
    """Edits, adds, removes and relinks headers that include each other, in three folders."""

    NAMES = ["h0.h", "h1.h", "h2.h", "sub/h3.h"]
    FOLDERS = [".", "first", "second"]

    def __init__(self, project, seed):
        self.project = project
        self.random = random.Random(seed)
        includes = "".join(self.include_of(name) for name in self.NAMES)
        project.write("k.cu", kernel(f"0\n{includes}"))
        for _ in range(6):
            self.edit()

    def include_of(self, name):
        spelled = self.random.choice([f'"{name}"', f"<{name}>"])
        return f"#if __has_include({spelled})\n#include {spelled}\n#endif\n"

    def fresh_path(self, name):
        path = self.project / self.random.choice(self.FOLDERS) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def existing(self):
        return sorted(path for path in self.project.folder.rglob("*.h") if path.exists())

    def edit(self):
        # Few values, so that earlier states come back.
        text = f"#pragma once\n+ {self.random.choice([1, 10, 100])}\n" + self.include_of(self.random.choice(self.NAMES))
        self.fresh_path(self.random.choice(self.NAMES)).write_text(text)

    def edit_in_place(self):
        path = self.random.choice(self.existing())
        before = path.stat()
        path.write_text(path.read_text().replace("+", "@").replace("-", "+").replace("@", "-"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def remove(self):
        self.random.choice(self.existing()).unlink()

    def relink(self):
        target = self.random.choice(self.existing()).resolve()
        path = self.fresh_path(self.random.choice(self.NAMES))
        if target.exists():
            self.random.choice([os.symlink, os.link, shutil.copy])(target, path)

    def touch(self):
        os.utime(self.random.choice(self.existing()))

    def step(self):
        steps = [self.edit, self.edit_in_place, self.remove, self.relink, self.relink, self.touch]
        self.random.choice(steps if self.existing() else [self.edit])()


@pytest.mark.parametrize("seed", range(int(os.environ.get("GPUKERN_TEST_SEEDS", 2))))
def test_the_cached_result_always_equals_a_fresh_compile(project, each_nvrtc, seed):
    churn = HeaderChurn(project, f"{seed} {each_nvrtc['version'][:2]}")
    statuses = set()
    for step in range(25):
        churn.step()
        fresh = direct_compile(each_nvrtc, project.folder, "k.cu", ["-arch=compute_75", "-Ifirst", "-Isecond"])
        statuses.add(project.status(*WORDS))
        assert (project / "k.ptx").read_text() == fresh["ptx"], f"step {step}"
    assert statuses == {"compiled", "hit"}
