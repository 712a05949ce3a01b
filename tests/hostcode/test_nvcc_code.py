"""--device-only. Each file of nvcc_code/ lists the kernels that it must give, and nvcc is asked to confirm the list."""

import re
import subprocess
from pathlib import Path

import pytest

from nvcc import nvcc_ptx
from project import kernel

CASES = sorted((Path(__file__).parent / "nvcc_code").glob("*.cu"))
MAIN = "#include <iostream>\nint main() { std::cout << 1; }\n"


def signatures(ptx):
    """Each kernel's C++ name, with the types and sizes of its parameters in PTX."""
    entries = re.findall(r"\.entry (\S+)\(([^)]*)\)", ptx)
    names = subprocess.check_output(["c++filt"], input="".join(f"{name}\n" for name, _ in entries), text=True)
    return {name: re.sub(r"\s+", " ", parameters) for name, (_, parameters) in zip(names.splitlines(), entries)}


def listed_kernels(case):
    return set(re.findall(r"^// kernel: (.*)", case.read_text(), re.MULTILINE))


def failure(project, source, *words):
    project.write("k.cu", source)
    return project.error("compile", "k.cu", *words, code=1)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_a_file_gives_its_kernels_with_no_warning(project, each_nvrtc, case):
    project.run("compile", case, "--device-only", "--arch", "sm_80", "-Werror", "all-warnings", "-o", "out.cubin")
    ptx = project.ptx(case, "--device-only", "--arch", "80", "-Werror", "all-warnings", "--no-compile")
    assert set(signatures(ptx)) == listed_kernels(case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_kernels_and_parameters_are_those_of_nvcc(project, case):
    theirs = nvcc_ptx(case, "--expt-relaxed-constexpr", "-std=c++17")
    assert signatures(project.ptx(case, "--device-only")) == signatures(theirs)


@pytest.mark.parametrize("option", ["-G", "-rdc=true", "-lineinfo", "-std=c++20"])
def test_skeletons_do_not_disturb_other_modes(project, option):
    case = Path(__file__).parent / "nvcc_code" / "launchers.cu"
    result = project.result("compile", case, "--device-only", "--arch", "sm_80", option)
    assert len(result["kernels"]) == len(listed_kernels(case))


def test_device_code_is_compiled_as_without_the_option(project):
    source = "#include <cstdint>\n#include <cuda_fp16.h>\n#include <cooperative_groups.h>\n" + kernel(
        "__half2int_rn(__int2half_rn(*out)) + cooperative_groups::this_thread_block().thread_rank() + __LINE__")
    project.write("k.cu", source)
    plain = project.ptx("k.cu").split(".entry")[1]
    project.write("k.cu", source + MAIN)
    assert project.ptx("k.cu", "--device-only").split(".entry")[1] == plain


def test_an_error_keeps_its_file_and_line(project):
    project.write("both.h", "void host() {\n  std::puts(R\"(\n)\");\n}\n__device__ int f() { return in_header; }\n")
    message = failure(project, MAIN + '#include "both.h"\n' + kernel("in_source"), "--device-only")
    assert re.search(r"both\.h\(5\): error.*in_header", message)
    assert re.search(r"k\.cu\(5\): error.*in_source", message)


def test_host_code_leaves_every_kind_of_header(project):
    for name in ("beside.h", "include/far.h", "memory.txt", "forced.h"):
        word = Path(name).stem
        project.write(name, f"#include <vector>\nstd::vector<int> {word}_list();\n"
                            f"constexpr int {word}() {{ return 11; }}\n")
    includes = '#include "beside.h"\n#include <far.h>\n#include <given.h>'
    project.write("k.cu", kernel("beside() * far() * memory() * forced()", includes))
    assert "14641" in project.ptx("k.cu", "--device-only", "-Iinclude", "--header", "given.h=memory.txt",
                                  "-include", "forced.h")


def test_the_toolkit_may_be_among_the_users_folders(project, each_nvrtc):
    folders = [f"-I{folder}" for folder in each_nvrtc["include"] if not folder.startswith("/.gpukern")]
    includes = "#include <cuda.h>\n#include <cuda_fp16.h>\n#include <cub/block/block_reduce.cuh>"
    project.write("k.cu", MAIN + kernel("cub::BlockReduce<__half, 64>().Sum(*out)", includes))
    assert ".entry k(" in project.ptx("k.cu", "--device-only", *folders)


def test_the_cache_stays_exact(project):
    project.write("value.h", "void host();\nconst int value = 71;\n")
    project.write("k.cu", kernel("value", '#include <not_yet.h>\n#include "value.h"'))
    words = ["k.cu", "--device-only", "-I."]
    assert [project.status(*words), project.status(*words)] == ["compiled", "hit"]
    assert project.clone("other").status(*words) == "hit"
    project.write("value.h", "void host();\nconst int value = 72;\n")
    assert "72" in project.ptx(*words)
    project.write("not_yet.h", "#error it exists now\n")
    assert "it exists now" in project.error("compile", *words, code=1)


def test_the_option_is_in_the_key_and_the_manifest_field_is_the_same(project):
    project.write("k.cu", kernel())
    project.write("gpukern.json", {"kernels": [{"name": "k", "sources": ["k.cu"], "device_only": True}]})
    assert project.status("k.cu") == "compiled"
    result = project.result("compile", "k.cu", "--device-only")
    assert result["status"] == "compiled" and "--device-only" in result["reason"]
    assert project.status("gpukern.json") == "hit"


def test_a_name_expression_may_use_macros_and_types_that_nothing_else_needs(project):
    project.write("k.cu", MAIN + "#define N 3\nstruct Tag {};\ntemplate <class, int> __global__ void k() {}\n")
    result = project.result("compile", "k.cu", "--device-only", "-DM=4", "--name", "k<Tag, N + M>")
    assert result["lowered_names"] == {"k<Tag, N + M>": "_Z1kI3TagLi7EEvv"}


def test_a_kernel_may_take_a_device_lambda(project):
    project.write("k.cu", "#include <string>\ntemplate <class F> __global__ void k(int* p, F f) { *p = f(); }\n"
                          "void f(std::string, int n) { k<<<1, 1>>>(nullptr, [=] __device__ { return n + 4711; }); }")
    assert "4711" in project.ptx("k.cu", "--device-only")


def test_has_include_still_tells_the_truth(project):
    project.write("k.cu", kernel("1", "#include <vector>\n#if __has_include(<vector>)\n#error\n#endif"))
    assert project.result("compile", "k.cu", "--device-only")["log"] == ""


def test_a_missing_header_is_not_passed_over_in_silence(project):
    project.write("k.cu", kernel("1", "\n#include <some/library.h>"))
    assert "k.cu(2): warning: <some/library.h> was not found" in project.run("compile", "k.cu", "--device-only").stderr
    assert "mine.h" in failure(project, kernel("1", '#include "mine.h"'), "--device-only")


def test_library_kernels_are_not_left_out_in_silence(project):
    project.write("k.cu", "#include <thrust/sort.h>\nvoid f(int* p) { thrust::sort(p, p + 1); }" + kernel())
    assert "k.cu(2): warning: thrust::sort is host code" in project.run("compile", "k.cu", "--device-only").stderr


def test_a_launch_that_cannot_be_followed_is_not_left_out_in_silence(project):
    template = "template <class T> __global__ void k(T*) {}\n"
    project.write("k.cu", template + "void (*pointer)(float*) = k;")
    assert "k.cu(2): warning: k is not instantiated" in project.run("compile", "k.cu", "--device-only").stderr
    for launch in ("k<<<1, 1>>>(from_a_missing_header());", "[](auto* p) { k<<<1, 1>>>(p); }((int*)0);"):
        assert "spell out" in failure(project, template + f"void f() {{ {launch} }}", "--device-only")


def with_launch_in(member):
    return ("#include <memory>\ntemplate <class T> __global__ void k(T*) {}\n"
            f"template <class T> struct G {{ {member} {{ k<T><<<1, 1>>>(nullptr); }} }};\n")


@pytest.mark.parametrize("member, use, callee", [
    ("~G()", "G<int> global;", "the destructor"),
    ("~G()", "void f() { delete new G<int>; }", "the destructor"),
    ("~G()", "struct S { G<int> g; }; void f() { S s; }", "the destructor"),
    ("~G()", "struct S : G<int> {}; void f() { S s; }", "the destructor"),
    ("G()", "void f() { std::make_unique<G<int>>(); }", "a constructor"),
    ("G()", "using H = G<int>; void f() { H h; }", "a constructor"),
    ("void operator+=(int)", "void f(G<int>& g) { g += 1; }", "an operator"),
    ("operator bool()", "bool f() { G<int> g; return g; }", "an operator"),
    ("void operator()()", "void f() { G<int>()(); }", r"the operator\(\)"),
    ("virtual void run()", "void f() { G<int> g; }", "a virtual function"),
])
def test_a_launch_behind_an_unnamed_call_warns_until_its_class_is_instantiated(project, member, use, callee):
    project.write("k.cu", with_launch_in(member) + "template struct G<char>;\n" + use)
    log = project.result("compile", "k.cu", "--device-only")["log"]
    assert re.search(rf"k\.cu\(5\): warning: kernels that only .*{callee}.* of G launches may be left out", log)
    project.write("k.cu", with_launch_in(member) + "template struct G< int >;\n" + use)
    result = project.result("compile", "k.cu", "--device-only")
    assert [one["name"] for one in result["kernels"]] == ["_Z1kIiEvPT_"] and "left out" not in result["log"]


@pytest.mark.parametrize("member, use, kernels", [
    ("~G()", "void g(G<char>&) {} void f() { G<int> local; }", 1),
    ("void operator()()", "void f() { G<int> local; local(); }", 1),
    ("void operator+=(int)", "", 0),
])
def test_an_unnamed_call_that_is_followed_or_never_made_gives_no_warning(project, member, use, kernels):
    project.write("k.cu", with_launch_in(member) + use)
    result = project.result("compile", "k.cu", "--device-only")
    assert (len(result["kernels"]), result["log"]) == (kernels, "")


def test_a_launch_in_a_free_operator_warns(project):
    project.write("k.cu", "template <class T> __global__ void k(T*) {}\ntemplate <class T> struct V {};\n"
                          "template <class T> void operator-(V<T>) { k<T><<<1, 1>>>(0); } void f() { -V<int>(); }")
    assert "k.cu(3): warning: kernels that only an operator template" in project.run(
        "compile", "k.cu", "--device-only").stderr


@pytest.mark.parametrize("source, complaint", [
    ("int host() { return 1; }" + kernel("host()"), "host"),
    ("int on_host = 1;" + kernel("on_host"), "on_host"),
    ("struct S { std::string s; }; __global__ void k(S) {}", "string"),
    ("struct S { std::string s; int i; }; template <class T> __global__ void k(T* t) { t->i = 1; }\n"
     "void f(S* s) { k<<<1, 1>>>(s); }", "only the host's headers define"),
    ("int* host() { return 0; } template <class T> __global__ void k(T*) { *host() = 1; }\n"
     "void f() { k<<<1, 1>>>(host()); }", "calls the host function host"),
])
def test_device_code_that_needs_the_host_fails(project, source, complaint):
    assert complaint in failure(project, "#include <string>\n" + source, "--device-only")


@pytest.mark.parametrize("host_code", ["int main() {}", "int global;", "__host__ void f();", "#include <vector>",
                                       "#include <unistd.h>", "constexpr int f() { return 1; }",
                                       "#include <GL/gl.h>\nvoid f() { k<<<1, 1>>>(); }"])
def test_host_code_brings_the_suggestion(project, host_code):
    assert "--device-only" in failure(project, kernel("1", host_code))


@pytest.mark.parametrize("words", [[], ["--device-only"]], ids=["plain", "device only"])
@pytest.mark.parametrize("before", ["", "\t/* größe */\t"], ids=["ascii", "tabs and utf-8"])
def test_a_generic_lambda_brings_the_fix_that_fits(project, each_nvrtc, words, before):
    message = failure(project, kernel(before + "[](auto x) { return x; }(4711)"), *words)
    assert "name the types of its parameters, or pass -default-device" in message and "--device-only" not in message
    assert "4711" in project.ptx("k.cu", *words, "-default-device")


def test_an_unmarked_function_brings_each_fix(project, each_nvrtc):
    source = kernel("f()", "constexpr int f() { return 4711; }")
    assert re.search("--device-only.*mark it __device__ or pass -default-device", failure(project, source))
    assert "4711" in project.ptx("k.cu", "-default-device")
    project.write("k.cu", "__device__ " + source)
    assert "4711" in project.ptx("k.cu")
    assert "mark it" not in failure(project, kernel("1", "__host__ void f();"))


@pytest.mark.parametrize("source", [kernel("undeclared"), kernel("1", '#include "mine.h"')])
def test_other_errors_do_not(project, source):
    assert "--device-only" not in failure(project, source)


def test_deep_nesting_is_refused(project):
    project.write("k.cu", "int x = " + "(" * 300 + "1" + ")" * 300 + ";")
    assert "256" in project.error("compile", "k.cu", "--device-only")
