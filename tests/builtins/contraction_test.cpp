#include "builtins/linalg/contraction.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <map>

#include "seeded.h"

namespace gpukern {
namespace {

using Offsets = std::array<std::uint64_t, 3>;

// The offsets in A, B and C of every term that the axes stand for.
std::vector<Offsets> terms_of(const std::vector<Contraction::Axis>& axes) {
  std::vector<Offsets> terms{{}};
  for (const auto& [role, extent, strides] : axes) {
    std::vector<Offsets> more;
    for (std::uint64_t i = 0; i < extent; ++i) {
      for (const auto& [a, b, c] : terms) more.push_back({a + i * strides[0], b + i * strides[1], c + i * strides[2]});
    }
    terms = std::move(more);
  }
  std::ranges::sort(terms);
  return terms;
}

// Puts a letter in one input or both, now and then twice, and maybe in the result.
void scatter(char letter, std::array<std::string, 3>& letters, Seeded& seeded) {
  const std::uint64_t inputs = 1 + seeded.below(3);
  for (std::size_t tensor = 0; tensor < 3; ++tensor) {
    const bool has_it = tensor == 2 ? seeded.below(2) == 0 : (inputs >> tensor & 1U) != 0;
    const std::size_t times = !has_it ? 0 : tensor < 2 && seeded.below(8) == 0 ? 2 : 1;
    letters.at(tensor).insert(seeded.below(letters.at(tensor).size() + 1), times, letter);
  }
}

}  // namespace

TEST_CASE("a reshaped matmul is a plain one, however it is spelled") {
  const Params plain = Contraction::parse("mk,kn->mn", "6x20,20x7", "").values();
  CHECK(Contraction::parse("abk,kc->abc", "2x3x20,20x7", "").values() == plain);
  CHECK(Contraction::parse(" m i j , i j N z -> m N z ", "6 X 4x5, 4x5x7x1", "").values() == plain);
  CHECK(Contraction::parse("ik,kj", "6x20,20x7", "20x1,,7x1").values() == plain);
  CHECK(Contraction::parse("jk,ki", "6x20,20x7", "").values() != plain);
}

TEST_CASE("grouping and merging axes keeps every term of a contraction") {
  Seeded seeded(8);
  for (int round = 0; round < 300; ++round) {
    std::array<std::string, 3> letters;
    std::map<char, Contraction::Axis> plain;
    for (const char letter : std::string("abcde")) {
      plain[letter].extent = seeded.below(20) == 0 ? 0 : 1 + seeded.below(3);
      scatter(letter, letters, seeded);
    }
    std::vector<Tensor> tensors;
    for (const std::string& subscripts : letters) {
      Extents shape;
      for (const char letter : subscripts) shape.push_back(plain[letter].extent);
      const Extents strides = Tensor("", shape).strides();
      for (std::size_t i = 0; i < shape.size(); ++i) plain[subscripts[i]].strides.at(tensors.size()) += strides[i];
      tensors.emplace_back("", shape);
    }
    const std::string text = letters[0] + "," + letters[1] + "->" + letters[2];
    INFO(text);
    const Contraction contraction(Einsum(text), tensors[0], tensors[1], tensors[2]);
    std::vector<Contraction::Axis> axes;
    axes.reserve(plain.size());
    for (const auto& entry : plain) axes.push_back(entry.second);
    CHECK(terms_of(contraction.axes()) == terms_of(axes));
  }
}

}  // namespace gpukern
