"""Generates programs whose PTX shows what the standard headers mean: the types and values of many expressions."""

import itertools
import re
import struct
import subprocess

from project import ROOT

FOLDER = ROOT / "kernels" / "include"
# nvcc's library has these too, but for the last two. gpukern builds them on libcu++, or on the small headers.
LIBRARY = ["atomic", "bit", "bitset", "chrono", "compare", "complex", "concepts", "functional", "iterator", "memory",
           "numbers", "numeric", "optional", "ratio", "span", "string_view", "tuple", "variant", "expected", "mdspan"]
HEADERS = sorted({path.name for path in FOLDER.iterdir() if path.is_file()} - set(LIBRARY)) + ["sys/types.h"]

INTEGERS = ["char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
            "unsigned long", "long long", "unsigned long long", "wchar_t", "char16_t", "char32_t"]
NUMBERS = ["bool", *INTEGERS, "float", "double"]
CLASSES = ["Plain", "Empty", "Derived", "Union", "Abstract", "MoveOnly", "Explicit", "Real", "Destructs", "Private"]
PLAIN_TYPES = NUMBERS + CLASSES + ["Choice", "Signed", "Fixed", "Wide", "Scoped", "Named",
                                   "long double", "void", "decltype(nullptr)", "int()",
                                   "int() const", "int Plain::*", "int (Plain::*)()", "Refused"]
ODD_TYPES = ["const int", "const volatile bool", "volatile float", "const void", "int&", "const Plain&", "int&&",
             "float* const", "const char*", "Derived*", "Plain*", "void*", "int[2]", "const int[]", "int[2][3]",
             "Destructs[2]", "int (&)[2]", "int (*)()", "int (&)()", "const Choice"]
CONTAINERS = ["std::pair<char, int>", "std::pair<int&, const float>", "std::pair<int&, int&>",
              "std::pair<MoveOnly, int>", "std::pair<Explicit, long>", "std::pair<int, int>",
              "std::pair<Empty, std::pair<double, char>>", "std::array<int, 0>", "std::array<Destructs, 0>",
              "std::array<short, 3>", "std::array<MoveOnly, 1>", "std::aligned_storage_t<5>",
              "std::aligned_storage_t<5, 2>", "std::max_align_t", "std::integral_constant<int, 3>"]
REFUSED, *FLOATING = (PLAIN_TYPES.index(name) + 1 for name in ("Refused", "float", "double"))

# code<T> is a number that tells the types apart, and bits(x) holds all of a value.
PREAMBLE = """
struct Plain { char first; int second; }; struct Empty {}; struct Derived : Plain {}; union Union { int a; float b; };
struct Abstract { __device__ virtual void f() = 0; }; struct MoveOnly { MoveOnly(MoveOnly&&) = default; };
struct Explicit { __device__ explicit Explicit(int); }; struct Real { __device__ operator float() const; };
struct Destructs { __device__ ~Destructs(); }; struct Private : private Plain {}; struct Refused;
enum Choice { one }; enum Signed { less = -1 }; enum Fixed : int { two }; enum Wide { wide = 1L << 40 };
enum class Scoped : long long {}; enum class Named { three };
template <class T> struct Tail : T { char last; };
template <class T> using Same = T;
template <class T> __device__ T&& some();
template <class T> constexpr long long code = 0;
template <class T> constexpr long long code<const T> = code<T> * 100 + 91;
template <class T> constexpr long long code<volatile T> = code<T> * 100 + 92;
template <class T> constexpr long long code<const volatile T> = code<T> * 100 + 93;
template <class T> constexpr long long code<T&> = code<T> * 100 + 94;
template <class T> constexpr long long code<T&&> = code<T> * 100 + 95;
template <class T> constexpr long long code<T*> = code<T> * 100 + 96;
template <class T, class = typename T::type> __device__ constexpr long long member(int) {
  return code<typename T::type>;
}
template <class T> __device__ constexpr long long member(...) { return -1; }
template <class T> __device__ constexpr long long bits(T x) { return static_cast<long long>(x); }
#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ == 0  // It has no means to show their bits.
__device__ constexpr long long bits(float) { return 0; }
__device__ constexpr long long bits(double) { return 0; }
#else
__device__ constexpr long long bits(float x) { return __builtin_bit_cast(int, x); }
__device__ constexpr long long bits(double x) { return __builtin_bit_cast(long long, x); }
#endif
__device__ constexpr long long bits(const char* x) { return *x ? bits(x + 1) * 256 + *x : 0; }
""" + "".join(f"template <> constexpr long long code<{name}> = {i + 1};\n" for i, name in enumerate(PLAIN_TYPES))


def includes(names):
    return "".join(f"#include <{name}>\n" for name in names)


def program(facts, before):
    return before + PREAMBLE + "__device__ long long facts[] = {\n" + ",\n".join(facts) + "};\n"


def values_in(ptx, facts):
    """The value of each of the expressions in the PTX of program(facts)."""
    width, listed = re.search(r"\.[bu](8|64) facts\[\d+\] = \{(.*?)\}", ptx, re.DOTALL).groups()
    numbers = [int(word) for word in listed.split(",")]
    if width == "8":
        numbers = struct.unpack(f"<{len(facts)}q", bytes(numbers).ljust(8 * len(facts), b"\0"))
    return dict(zip(facts, numbers, strict=True))


def type_and_value(expression):
    return [f"code<decltype({expression})>", f"bits({expression})"]


def our_text(*patterns):
    return "".join(path.read_text() for pattern in patterns for path in sorted(FOLDER.glob(pattern)))


def our_macros():
    """The public ones, with their definitions."""
    parts = [f"gpukern/stand_in/{name}.h" for name in ("base", "macros", "infinity", "long_limits")]
    text = our_text("*.h", "sys/*.h", *parts)
    found = re.findall(r"^#define (\w+(?:\(_value\))?) (\S+)", text, re.MULTILINE)
    return {name: value for name, value in found
            if not re.search(r"GPUKERN|^_C|^_LIB|INT128", name) and not value.startswith("__gpukern")}


def iso_macros():
    """The names of the constants that the host's C headers define in strict ISO C."""
    headers = includes(name + ".h" for name in "float inttypes limits math stddef stdint stdio stdlib time".split())
    listed = subprocess.run(["gcc", "-std=c11", "-E", "-dM", "-"], input=headers, capture_output=True, text=True,
                            check=True).stdout
    return set(re.findall(r"^#define ([A-Za-z]\w+) ", listed, re.MULTILINE))


def macros_and_typedefs():
    """These depend on no release of CUDA."""
    for name, value in our_macros().items():
        if "LONG_DOUBLE" not in value and name != "CUDA_VERSION":
            yield from type_and_value(name.replace("_value", "1"))
    for name in re.findall(r"using ::(\w+_t);", our_text("gpukern/stand_in/integer_names.h", "math.h", "time.h")):
        yield from (f"code<{name}>", f"code<std::{name}>")
    yield from (f"code<{name}>" for name in ("ssize_t", "uint", "ushort", "ulong", "std::size_t", "cuuint64_t"))
    yield from type_and_value("offsetof(Plain, second)")


def limits():
    members = """is_specialized is_signed is_integer is_exact is_bounded is_modulo is_iec559 has_infinity has_quiet_NaN
        has_signaling_NaN has_denorm has_denorm_loss traps tinyness_before round_style digits digits10 max_digits10
        radix min_exponent max_exponent min_exponent10 max_exponent10 min() max() lowest() epsilon() round_error()
        denorm_min() infinity() quiet_NaN() signaling_NaN()""".split()
    for name, member in itertools.product(NUMBERS + ["const volatile int", "const float", "Choice"], members):
        yield from type_and_value(f"std::numeric_limits<{name}>::{member}")


def traits():
    text = our_text("type_traits")
    types = [name for name in PLAIN_TYPES if name != "Refused"] + ODD_TYPES
    for trait, name in itertools.product(re.findall(r"GPUKERN_IS\((is_\w+)", text), types + CONTAINERS):
        yield f"std::{trait}<{name}>::value"
    for trait in re.findall(r"GPUKERN_TYPE\(([a-z]\w+)", text) + ["underlying_type", "common_type"]:
        suited = INTEGERS + ["Choice", "const Scoped", "volatile long long", "const volatile char"]
        if trait != "remove_cvref":  # It came with C++20.
            yield from (f"member<std::{trait}<{name}>>(0)" for name in (suited if "signed" in trait else types))
    some = ["bool", "int", "float", "void", "Choice", "Scoped", "Plain", "Derived", "Private", "Real", "Explicit",
            "MoveOnly", "int&", "const Plain&", "int&&", "Derived*", "Plain*", "int[2]", "int()", "decltype(nullptr)"]
    for first, second in [*itertools.product(some, some), *itertools.product(CONTAINERS[:6], CONTAINERS[:6])]:
        for trait in ("is_same", "is_base_of", "is_convertible", "is_assignable", "is_constructible"):
            yield f"std::{trait}_v<{first}, {second}>"
        yield f"member<std::common_type<{first}, {second}>>(0)"
    for first, second in itertools.product(CONTAINERS[:6], CONTAINERS[:6]):
        yield f"std::is_assignable_v<{first}&, {second}>"
        yield f"std::is_assignable_v<{first}&, const {second}&>"
    for name in some[:3] + some[4:]:
        yield f"member<std::common_type<char, {name}, long>>(0)"
        yield f"member<std::invoke_result<float& (*)(int), {name}>>(0)"
        yield from (f"std::is_constructible_v<{pair}, {name}, int>" for pair in CONTAINERS[:6])


def comparisons():
    """These are no constant expressions, but the optimiser works them out."""
    for a, b in itertools.product(["0.f", "-0.f", "1.f", "NAN"], repeat=2):
        for call in (f"min({a}, {b})", f"max({a}, {b})", f"min({{{a}, {b}}})", f"max({{{a}, {b}}})",
                     f"minmax({a}, {b}).first", f"minmax({a}, {b}).second"):
            yield f"__float_as_int(std::{call})"
        for operator in ("==", "!=", "<", "<=", ">", ">="):
            yield f"std::make_pair({a}, 1) {operator} std::make_pair({b}, 2)"


def containers_and_algorithms():
    for name in CONTAINERS:
        yield from (f"sizeof({name})", f"alignof({name})")
        if "storage" not in name:
            yield f"sizeof(Tail<{name}>)"
    for call in ("min(1, 2)", "max({1L, 2L})", "clamp(1.f, 2.f, 3.f)", "minmax(2, 1).first"):
        yield from type_and_value("std::" + call)
    yield from ("std::make_index_sequence<37>::size()", "std::array<int, 2>{5, 6}.back()",
                "std::array<int, 0>().data() == nullptr",
                'code<decltype(std::make_pair("a", 1).first)>', "code<decltype(std::pair(1, 2.f).second)>",
                "CUDA_VERSION", "sizeof(CUtensorMap)", "alignof(CUtensorMap)")


def math_signatures():
    """For each function, the lists of argument types to call it with."""
    text = our_text("math.h")
    types = ["bool", "short", "int", "unsigned", "long", "unsigned long long", "float", "double", "Choice", "Real"]
    few = ["int", "long", "float", "double"]

    def named(*kinds):
        return re.findall(rf"GPUKERN_(?:{'|'.join(kinds)})\(([a-z]\w+)", text)

    for names, choices in [(named("UNARY", "PREDICATE") + ["abs", "isnormal", "fpclassify"], [types]),
                           (named("BINARY") + ["pow", "ldexp", "scalbn", "scalbln"], [types, types]),
                           (["frexp"], [types, ["int*"]]), (["modf"], [types, ["float*", "double*"]]),
                           (["remquo"], [few, few, ["int*"]]), (["fma"], [few, few, few])]:
        yield from ((name, list(itertools.product(*choices))) for name in names)


def math_results():
    """The declarations that the facts need, and the facts: the type of each call, or Refused."""
    declarations, facts = "struct Refused;\n", []
    for (name, calls), (label, scope) in itertools.product(math_signatures(), [("std", "std::"), ("global", "")]):
        declarations += (f"template <class... T> __device__ auto {label}_{name}(int, T... x) "
                         f"-> decltype({scope}{name}(x...));\n__device__ Refused& {label}_{name}(...);\n")
        facts += [f"code<decltype({label}_{name}(0, {', '.join(f'some<{each}>()' for each in call)}))>"
                  for call in calls]
    return declarations, facts
