#include <doctest/doctest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/strings.h"
#include "hostcode/includes.h"
#include "hostcode/remover.h"
#include "seeded.h"

namespace gpukern::hostcode {
namespace {

// As the preprocessor would print it.
std::string expanded(const std::string& source) {
  return replace_all(replace_all(source, "__global__", "__attribute__((global))"), "__device__",
                     "__attribute__((device))");
}

// Without the helpers that start every result.
std::string device_text(const std::string& source) {
  const std::vector<Root> roots{{Root::Role::toolkit, "T0", "/t"}, {Root::Role::include, "I0", "/mine"}};
  return remove_host_code(expanded(source), roots).text.substr(remove_host_code("", {}).text.size());
}

std::vector<std::size_t> lines_with(const std::string& text, std::string_view word) {
  std::vector<std::size_t> found;
  const std::vector<std::string_view> lines = lines_of(text);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (contains(lines[i], word)) found.push_back(i);
  }
  return found;
}

// What must stay holds KEEP, and what must go holds DROP. Each @ becomes a number of its own.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
const std::vector<std::string> kDeclarations{
    "__global__ void k@(int* p) {\n  *p = KEEP;\n}",
    "template <int N, bool B = (N > 1)>\n__device__ int f@() { return N < 2 ? KEEP : '}'; }",
    "constexpr int c@() { return KEEP; }\n__device__ int v@ = c@();",
    "constexpr int unused@() { return DROP; }",
    "struct S@ { S@() : a{DROP}, b(1) {}\n int a, b;\n __device__ int f() { return KEEP; }\n void g() { DROP; } };\n"
    "__global__ void k@(S@) {}",
    "class Host@ : public std::vector<int> { std::string DROP; };",
    "void h@() { const char* DROP = R\"x(}\n__global__ )\")x\"; }",
    "int h@() try { return DROP; }\ncatch (...) { return DROP; }",
    "static std::map<int, std::vector<int>> m@ = {{1, {DROP}}};",
    "auto l@ = [](int a, int b) { return a < b ? DROP : a > b; };",
    "bool operator<(const Host@& a, const Host@& b) { return DROP; }",
    "template <class T> auto t@(T x) -> decltype(x + 1) {\n#pragma DROP\n return x; }",
    "#pragma pack(KEEP)",
    "template <class T> constexpr bool is@ = KEEP;\n"
    "template <class T, If<is@<T> && 1, int> = 0> __device__ void f@(T) { KEEP; }",
    "enum E@ { a@ = KEEP };\n__device__ int v@ = a@;",
    "typedef void (*Callback@)(int DROP);",
    "template <int N> __global__ void t@() {}\nvoid h@() { DROP();\n t@<KEEP><<<1, 1>>>(); }",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

std::string random_program(Seeded& random, int& count, int depth) {
  std::string text;
  for (std::size_t left = random.below(6); left > 0; --left) {
    if (depth < 3 && random.below(5) == 0) {
      text += random.one_of<std::string>({"namespace a {", "namespace {", "inline namespace b {", "extern \"C++\" {"});
      text += "\n" + random_program(random, count, depth + 1) + "}\n";
    } else {
      text += replace_all(random.one_of(kDeclarations), "@", std::to_string(++count)) + "\n";
    }
  }
  return text;
}

}  // namespace

TEST_CASE("in any mix of declarations, device code stays on its line and host code goes") {
  Seeded random(1);
  int count = 0;
  for (int round = 0; round < 500; ++round) {
    const std::string source = random_program(random, count, 0);
    const std::string result = device_text(source);
    INFO(source, "\nbecame\n", result);
    REQUIRE(lines_with(result, "KEEP") == lines_with(source, "KEEP"));
    REQUIRE(lines_with(result, "DROP").empty());
  }
  CHECK(count > 1000);
}

TEST_CASE("any run of tokens keeps its number of lines") {
  std::vector<std::string> pieces{"\n", "\n#line 7 \"x\"\n", "\n#pragma once\n", "R\"(\n)\"", "\\\n", "\n#include <a>"};
  for (const std::string_view word : split(
           "{ } ( ) [ ] < > <<< >>> ; , = : :: . * ~ 1 k T template class struct enum namespace using typedef operator "
           "if else constexpr const auto void extern __global__ __device__ try catch k<T> template<class T>",
           " ")) {
    pieces.push_back(std::string(word) + " ");
  }
  Seeded random(2);
  for (int round = 0; round < 5000; ++round) {
    const std::string start = round % 2 == 0 ? "" : "template <class T> __global__ void k(T); void f() { k<int>; ";
    const std::string source = start + random.sequence_of(pieces, 30) + "}";
    INFO(source);
    REQUIRE(std::ranges::count(device_text(source), '\n') == std::ranges::count(source, '\n'));
    REQUIRE(std::ranges::count(relax_includes(source), '\n') == std::ranges::count(source, '\n'));
  }
}

TEST_CASE("a #line inside host code survives it") {
  CHECK(device_text("void f() {\n#line 40 \"a.h\"\n}\n") == "\n#line 40 \"a.h\"\n\n");
}

TEST_CASE("the toolkit's headers lose only what NVRTC would refuse, and its libraries nothing") {
  const std::string code = "struct Unused {};\nvoid on_host();\n";
  CHECK(device_text("#line 1 \"/t/cufft.h\"\n" + code) == "#line 1 \"/t/cufft.h\"\nstruct Unused {};\n\n");
  CHECK(contains(device_text("#line 1 \"/t/cub/a.cuh\"\n" + code), code));
  CHECK(contains(device_text("#line 1 \"/mine/cuda/std/a.h\"\n" + code), code));
  CHECK(!contains(device_text("#line 1 \"/mine/cuda/a.cuh\"\n" + code), "Unused"));
}

TEST_CASE("only real includes are relaxed") {
  CHECK(relax_includes(" # /**/ include <a/b.h> // c") == " # /**/ include </.gpukern/optional/a/b.h> // c");
  CHECK(relax_includes("#include \"thrust/sort.h\"\n") == "#\n");
  for (const char* text :
       {"#include \"a.h\"", "// #include <a>", "R\"(\n#include <a>\n)\"", "#include NAME", "#include <a\n>"}) {
    CHECK(relax_includes(text) == text);
  }
}

}  // namespace gpukern::hostcode
