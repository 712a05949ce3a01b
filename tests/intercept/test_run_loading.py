"""Under `gpukern run`, programs start as they do without it, and the loader tells them the same."""

import os
import subprocess
import sys

import pytest

from project import BUILD

# Prints what a restart could disturb. If its second argument starts with a dot, it then opens that library.
MAIN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
#ifdef IMPORTS
extern __thread char block[];
int use(void) { return ++block[9]; }
#endif
__attribute__((weak)) int use(void);
void* work(void* unused) { return (void*)(long)(use ? use() : 1); }
int main(int count, char** words) {
  pthread_t thread;
  void* result;
  char name[17] = "";
  if (pthread_create(&thread, 0, work, 0) || pthread_join(thread, &result) || !result) return 1;
  prctl(PR_GET_NAME, name);
  for (int i = 0; i < count; ++i) printf("[%s]", words[i]);
  printf(" %s %d\n", name, getchar());
  fprintf(stderr, "%s\n", getenv("GLIBC_TUNABLES"));
  return count == 3 && words[2][0] == '.' && !dlopen(words[2], RTLD_NOW);
}
"""


def cc(project, *words):
    subprocess.run(["gcc", *words], cwd=project.folder, check=True)


def library(project, name, size, *words, variable='static __thread __attribute__((tls_model("initial-exec")))'):
    project.write("t.c", f"{variable} char block[{size}]; int use(void) {{ return ++block[9]; }}")
    cc(project, "-shared", "-fPIC", "t.c", "-o", name, *words)
    return f"./{name}"


def assert_starts_alike(project, *command):
    plain = subprocess.run(command, cwd=project.folder, env=project.env, input="x", capture_output=True, text=True,
                           check=True)
    done = project.run("run", "--", *command, stdin="x")
    assert done.stdout == plain.stdout
    assert done.stderr == project.run("run", "printenv", "GLIBC_TUNABLES").stdout


@pytest.fixture
def program(project):
    project.write("main.c", MAIN)

    def build(*words):
        cc(project, "main.c", "-Wl,--no-as-needed", *words, "-o", "app")
        return "./app"
    return build


@pytest.mark.parametrize("sanitizer", ["leak", "thread"])
def test_a_sanitized_program_starts(project, program, sanitizer):
    app = program(f"-fsanitize={sanitizer}")
    # GCC 12's ThreadSanitizer cannot start where the kernel randomises addresses widely.
    assert_starts_alike(project, "setarch", "-R", app, "", "a b")


def test_libraries_may_have_any_amount_of_static_thread_local_storage(project, program):
    app = program(library(project, "a.so", 30000), library(project, "b.so", 900000, "-Wl,-Ttext-segment=0x10000000"))
    project.env["GLIBC_TUNABLES"] = "glibc.malloc.perturb=1"
    (project / "link").symlink_to(app)
    assert_starts_alike(project, "./link", "", "a b")
    assert_starts_alike(project, "sh", "-c", "./app; exit")
    assert_starts_alike(project, "/lib64/ld-linux-x86-64.so.2", app, "word")
    project.write("script", f"#!{project / 'app'} -x\n").chmod(0o755)
    assert project.run("run", "./script", "word").stdout.startswith(f"[{project / 'app'}][-x][./script][word]")

    project.env["LD_AUDIT"] = str(BUILD / "lib/gpukern/libgpukern-shim.so")
    subprocess.run([app], cwd=project.folder, env=project.env, input=b"", capture_output=True, check=True)
    del project.env["LD_AUDIT"]
    assert_starts_alike(project, program("-DIMPORTS", library(project, "c.so", 30000, variable="__thread")))


def test_dlopen_keeps_its_reserve_and_never_restarts_the_program(project, program):
    app = program(library(project, "a.so", 1400))
    assert_starts_alike(project, app, "opens", library(project, "fits.so", 1500))
    assert project.run("run", app, "opens", library(project, "huge.so", 90000), code=1).stdout.count("[opens]") == 1


def test_an_ordinary_program_starts_once_with_next_to_no_reserve(project, program):
    app = program(library(project, "a.so", 90000, variable="static __thread"), "-lstdc++", "-lgomp")
    project.env["LD_DEBUG"] = "files"
    said = project.run("run", app).stderr
    assert said.count("file=./a.so [0];  generating link map") == 1
    assert "\nglibc.rtld.optional_static_tls=1024\n" in said


def test_dladdr_names_the_real_library(project, each_nvrtc):
    listed = subprocess.check_output(["nm", "-D", "--defined-only", "--without-symbol-versions", each_nvrtc["path"]])
    names = [line.split()[2] for line in listed.decode().splitlines() if " T " in line]
    assert "nvrtcCreateProgram" in names
    script = """
import ctypes, sys
nvrtc = ctypes.CDLL(sys.argv[1])
for name in sys.argv[2:]:
    found = (ctypes.c_void_p * 4)()
    address = ctypes.cast(getattr(nvrtc, name), ctypes.c_void_p)
    assert ctypes.CDLL(None).dladdr(address, found) and found[3] == address.value
    print(ctypes.string_at(found[0]), ctypes.string_at(found[1], 4), ctypes.string_at(found[2]))
"""
    command = [sys.executable, "-c", script, each_nvrtc["path"], *names]
    expected = subprocess.check_output(command, env=project.env, text=True)
    assert os.path.basename(each_nvrtc["path"]) in expected
    assert project.run("run", "--", *command).stdout == expected


@pytest.mark.parametrize("tool, preloaded", [("valgrind", "vgpreload_core-amd64-linux.so"),
                                             ("heaptrack", "libheaptrack_preload.so")])
def test_a_memory_tool_is_known_by_the_library_that_it_preloads(project, tool, preloaded):
    done = project.run("run", "env", f"LD_PRELOAD={library(project, preloaded, 16)}", "true")
    assert done.stderr.startswith(f"gpukern: warning: {tool} crashes")
