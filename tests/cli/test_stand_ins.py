"""The stand-ins for the standard headers agree with nvcc's, and live beside the toolkit's."""

import re

import pytest

from nvcc import nvcc_ptx
from project import ROOT, kernel

FOLDER = ROOT / "kernels" / "include"
HEADERS = sorted(path.name for path in FOLDER.iterdir() if path.is_file()) + ["sys/types.h"]
NUMBERS = ["bool", "char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
           "unsigned long", "long long", "unsigned long long", "float", "double"]
TYPES = NUMBERS + ["const int", "int&", "int&&", "float* const", "int[2]", "Plain", "Choice", "decltype(nullptr)"]
LIMITS = ("is_specialized is_signed is_integer is_exact is_bounded is_modulo is_iec559 has_infinity has_quiet_NaN "
          "digits digits10 max_digits10 radix min_exponent max_exponent min_exponent10 max_exponent10 min() max() "
          "lowest() epsilon() round_error() denorm_min() infinity() quiet_NaN()").split()


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def facts():
    """Constant expressions for all that the stand-ins define, found by reading them."""
    text = "".join(path.read_text() for path in sorted(FOLDER.rglob("*")) if path.is_file() and path.suffix != ".cuh")
    macros = [name for name in re.findall(r"^#define ([A-Z]\w+) \S", text, re.MULTILINE) if "GPUKERN" not in name]
    yield from (f"({name})[0] * 256 + ({name})[1]" if name.startswith("PRI") else name for name in macros)
    yield from (f"{name}(1)" for name in re.findall(r"^#define (\w+_C)\(", text, re.MULTILINE))
    yield from (f"std::{name}()" for name in re.findall(r"using ::(\w+_t);", text))
    yield from (f"std::numeric_limits<{type}>::{member}" for type in NUMBERS for member in LIMITS)
    for trait in re.findall(r"GPUKERN_IS\((is_\w+)", text):
        yield from (f"std::{trait}<{type}>::value" for type in TYPES)
    for trait in ("make_signed_t", "make_unsigned_t"):
        yield from (f"std::{trait}<{type}>()" for type in NUMBERS[1:-2])
    yield from (f"std::common_type_t<{type}, int>()" for type in NUMBERS)
    for call in ("sqrt(1)", "sqrt(1.f)", "pow(1.f, 2.0)", "pow(2, 2)", "fmax(1.f, 2.f)", "abs(1L)", "abs(1.f)",
                 "floor(1u)", "isnan(1.f)", "lround(1)", "atan2(1, 1.f)"):
        yield f"decltype(std::{call})()"
    yield from ("sizeof(CUtensorMap)", "alignof(CUtensorMap)", "alignof(std::max_align_t)", "offsetof(Plain, second)",
                "sizeof(std::array<short, 3>)", "std::make_index_sequence<37>::size()", "std::max({1, 5, 2})",
                "std::clamp(7, 1, 5)", "ssize_t()", "uint()")


def values_in(ptx):
    return dict(re.findall(r"\.global .* fact_(\w+)( = .*)?;", ptx))


def test_constants_and_types_are_those_of_nvcc(project, nvrtc13):
    project.env["GPUKERN_NVRTC"] = nvrtc13["path"]
    expressions = list(facts())
    source = includes(HEADERS) + "struct Plain { char first; int second; }; enum Choice {};\n"
    source += "".join(f"__device__ constexpr int code_of({type}) {{ return {i}; }}\n" for i, type in enumerate(NUMBERS))
    for i, expression in enumerate(expressions):
        source += f"__device__ auto fact_{i} = {expression};\n__device__ int fact_{i}_type = code_of({expression});\n"
    path = project.write("k.cu", source + kernel())
    ours = values_in(project.ptx("k.cu"))
    theirs = values_in(nvcc_ptx(path, "--expt-relaxed-constexpr"))
    assert len(theirs) == 2 * len(expressions) > 2000
    assert [(expressions[int(name.split("_")[0])], ours[name], value) for name, value in theirs.items()
            if ours[name] != value] == []


def test_each_header_stands_alone(project):
    project.write("k.cu", kernel("1", "#include <$HEADER$>"))
    results = project.json("warm", "k.cu", "--each", "HEADER=" + ",".join(HEADERS), "--arch", "compute_80")["results"]
    assert [result["log"] for result in results] == [""] * len(HEADERS)


@pytest.mark.parametrize("standard", ["c++11", "c++14", "c++20"])
def test_other_standards(project, standard):
    project.write("k.cu", kernel("std::max(std::numeric_limits<int8_t>::max(), int8_t(*out))", includes(HEADERS)))
    assert project.result("compile", "k.cu", "--std", standard)["log"] == ""


@pytest.mark.parametrize("stand_ins_first", [True, False])
def test_they_live_beside_the_toolkit(project, each_nvrtc, stand_ins_first):
    toolkit = ["cuda/std/cstdint", "cuda/std/limits", "cuda/std/cmath", "cuda/std/utility", "cuda/barrier",
               "cub/block/block_reduce.cuh", "cooperative_groups.h", "cooperative_groups/reduce.h", "cuda_fp16.h"]
    project.write("k.cu", includes(HEADERS + toolkit if stand_ins_first else toolkit + HEADERS) + """
        static_assert(std::is_same_v<std::uint64_t, cuda::std::uint64_t>);
        static_assert(INT64_MAX == cuda::std::numeric_limits<int64_t>::max());
        __global__ void k(uint64_t* out, float x) {
          __shared__ uint64_t barrier;
          __mbarrier_init(&barrier, 1);
          const auto warp = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
          *out = cooperative_groups::reduce(warp, *out, cooperative_groups::plus<uint64_t>());
          out[1] = cub::BlockReduce<float, 64>().Sum(std::sqrt(x) + cuda::std::sqrt(x) + sqrt(2) + FLT_MAX + INFINITY);
        }""")
    log = project.result("compile", "k.cu", "--arch", "compute_80")["log"]
    assert set(re.findall(r"warning #(\d+)", log)) <= {"1444"}, log  # CUB 2.8 uses what it has itself deprecated.


@pytest.mark.parametrize("before, use, options", [
    ("", "std::is_signed_v<std::decay_t<int&>> + fmax(1.f, *out) + std::numeric_limits<short>::max()", []),
    ("#define TRAIT(name) std::is_##name<int>::value", "TRAIT(pod)", []),
    ("", "std::is_p\\\nod<int>::value", []),
    ("", "TRAIT<int>::value", ["-DTRAIT=std::is_pod"]),
    ('#include "more.h"', "more()", []),
    ("#define MORE \"more.h\"\n#include MORE", "more()", []),
    ("", "more()", ["-include", "more.h"]),
], ids=["plain", "pasted", "spliced", "option", "header", "computed", "forced"])
def test_leaving_out_unused_declarations_changes_no_code(project, before, use, options):
    project.write("more.h", "#include <type_traits>\n__device__ int more() { return std::is_pod<int>::value; }")
    project.write("k.cu", kernel(use, includes(["cmath", "limits", "type_traits"]) + before))
    lean, in_full = (project.ptx("k.cu", *options, *more).split(".entry")[1] for more in ([], ["-I."]))
    assert lean == in_full


def test_every_declaration_can_be_reached_alone(project):
    """With each name in turn as the only one that is used, all that its declaration needs must be kept too."""
    text = "".join((FOLDER / name).read_text() for name in ("type_traits", "utility"))
    names = sorted(set(re.findall(r"(?:GPUKERN_(?:TYPE|IS2?)\(|> struct |\busing )([a-z]\w+)", text)) - {"name"})
    project.write("k.cu", kernel("1", "#include <utility>\nusing std::$NAME$;"))
    assert project.json("warm", "k.cu", "--each", "NAME=" + ",".join(names), "--arch", "compute_80")["compiled"] > 60


def test_assert_heeds_ndebug_at_each_inclusion(project):
    twice = "#include <cassert>\n#if OFF\n#define NDEBUG\n#endif\n#include <cassert>"
    project.write("k.cu", kernel("(assert(*out), 1)", twice))
    assert "__assertfail" in project.ptx("k.cu", "-DOFF=0")
    assert "__assertfail" not in project.ptx("k.cu", "-DOFF=1")


def test_the_users_header_comes_first(project):
    project.write("include/stdint.h", "#define INT8_MAX 4711\n")
    project.write("k.cu", kernel("INT8_MAX", "#include <stdint.h>"))
    assert "127" in project.ptx("k.cu")
    assert "4711" in project.ptx("k.cu", "-Iinclude")
    assert "stdint.h" in project.error("compile", "k.cu", "--no-default-includes", code=1)
