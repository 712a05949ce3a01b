"""Where the cache is, the switches that limit it, and what a damaged or unwritable one does."""

import json
import os
import stat

import pytest

from project import kernel


@pytest.fixture(autouse=True)
def source(project):
    project.write("k.cu", kernel("VALUE", '#include "v.h"'))
    project.write("v.h", "#define VALUE 1111\n")


def contents(project):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in project.cache_files()}


def test_read_only_hits_and_writes_nothing(project):
    project.run("compile", "k.cu")
    before = contents(project)
    assert project.status("k.cu", "--read-only") == "hit"
    assert [project.status("k.cu", "-DNEW", "--read-only") for _ in range(2)] == ["compiled"] * 2
    project.run("inspect", "k.cu", "--arch", "all")
    assert contents(project) == before
    assert "read-only" in project.error("warm", "k.cu", "-DNEW", "--read-only", code=3)


def test_no_cache_neither_reads_nor_writes(project):
    assert project.status("k.cu", "--no-cache") == "compiled"
    assert not project.cache.exists()
    project.run("compile", "k.cu")
    assert project.status("k.cu", "--no-cache") == "compiled"


def test_no_compile_makes_a_miss_exit_4(project):
    assert project.result("compile", "k.cu", "--no-compile", code=4)["status"] == "miss"
    assert not (project / "k.ptx").exists()
    project.run("warm", "k.cu")
    assert project.status("k.cu", "--no-compile") == "hit"
    project.write("v.h", "#define VALUE 2222\n")
    assert "v.h changed" in project.error("warm", "k.cu", "--no-compile", code=4)


@pytest.mark.parametrize("value, code", [("1", 4), (" TRUE ", 4), ("0", 0), ("", 0), ("off", 0), ("perhaps", 2)])
def test_a_switch_in_the_environment(project, value, code):
    project.env["GPUKERN_NO_COMPILE"] = value
    project.run("compile", "k.cu", code=code)


def test_where_the_cache_is(project):
    def cache_dir(*words):
        return project.json(*words, "cache", "stats")["cache_dir"]

    assert cache_dir("--cache-dir", "here") == str(project / "here")
    assert cache_dir() == str(project.cache)
    del project.env["GPUKERN_CACHE_DIR"]
    project.env.update(HOME="/home/someone", XDG_CACHE_HOME="/var/caches")
    assert cache_dir() == "/var/caches/gpukern"
    del project.env["XDG_CACHE_HOME"]
    assert cache_dir() == "/home/someone/.cache/gpukern"
    assert cache_dir("--cache-dir=~/mine") == "/home/someone/mine"


def test_a_broken_cache_warns_once_and_fails_only_warm(project):
    project.cache.write_text("a file where the folder should be")
    done = project.run("compile", "k.cu", "--each-define", "N=1,2,3", "-o", "out")
    assert done.stderr.count("warning") == 1
    assert len(list((project / "out").iterdir())) == 3
    assert "--cache-dir" in project.error("warm", "k.cu", code=3)


DAMAGE = {
    "emptied": lambda data, other: b"",
    "cut": lambda data, other: data[:len(data) // 2],
    "zeroed": lambda data, other: bytes(len(data)),
    "flipped": lambda data, other: data[:-1] + bytes([b ^ 1 for b in data[-1:]]),
    "swapped": lambda data, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_any_damaged_file_is_a_miss_and_gets_replaced(project, damage):
    expected = project.ptx("k.cu")
    project.run("compile", "k.cu")
    files = [path for path in project.cache_files() if path.stat().st_size > 0]
    assert len(files) >= 5
    for path, other in zip(files, files[1:] + files[:1]):
        path.write_bytes(DAMAGE[damage](path.read_bytes(), other.read_bytes()))
        assert project.ptx("k.cu") == expected
        assert project.status("k.cu") == "hit"


def test_files_follow_the_umask(project):
    project.run("compile", "k.cu", preexec_fn=lambda: os.umask(0o002))
    assert {stat.S_IMODE(path.stat().st_mode) for path in project.cache.rglob("*")} == {0o664, 0o775}


def test_many_processes_with_one_miss_compile_once(project):
    project.run("compile", "k.cu", "-DPROBED")
    processes = [project.start("warm", "k.cu", "--json") for _ in range(64)]
    reports = [json.loads(process.communicate()[0]) for process in processes]
    assert (sum(report["compiled"] for report in reports), sum(report["hits"] for report in reports)) == (1, 63)


def test_a_hit_loads_no_nvrtc_and_no_driver(project):
    project.run("compile", "k.cu")
    project.env["LD_DEBUG"] = "files"
    loaded = project.run("compile", "k.cu").stderr
    assert "libc.so" in loaded
    assert "libnvrtc" not in loaded and "libcuda" not in loaded
