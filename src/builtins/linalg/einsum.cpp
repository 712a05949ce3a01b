#include "builtins/linalg/einsum.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/action.h"
#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

bool is_letter(char character) { return (character | 0x20) >= 'a' && (character | 0x20) <= 'z'; }

std::string letters_used_once(std::string letters) {
  std::ranges::sort(letters);
  std::string once;
  for (const char letter : letters) {
    if (std::ranges::count(letters, letter) == 1) once += letter;
  }
  return once;
}

}  // namespace

Einsum::Einsum(std::string_view text) {
  const auto refuse = [&](const std::string& cause, const std::string& fix) {
    throw Error(ErrorKind::input, fmt::format("the contraction '{}' {}", abbreviated(std::string(text)), cause), fix);
  };
  std::string bare(text);
  std::erase_if(bare, [](char character) { return trim({&character, 1}).empty(); });
  const std::size_t arrow = bare.find("->");
  const std::vector<std::string_view> inputs = split(std::string_view(bare).substr(0, arrow), ",");
  if (contains(bare, "...")) refuse("has an ellipsis", "give each axis a letter");
  if (arrow == std::string::npos && bare.ends_with('-')) refuse("ends in half an arrow", "quote it, for the shell");
  if (inputs.size() != 2) refuse("does not have two inputs", "write it as abk,kc->abc");

  auto& [a, b, c] = subscripts_;
  a = inputs[0];
  b = inputs[1];
  if (arrow != std::string::npos) c = bare.substr(arrow + 2);
  for (const std::string& letters : subscripts_) {
    if (!std::ranges::all_of(letters, is_letter)) refuse("has a subscript that is no letter", "use a to z and A to Z");
    if (letters.size() > Tensor::kMaxRank) refuse("has a tensor of more than 64 axes", "merge some");
  }
  if (arrow == std::string::npos) c = letters_used_once(a + b);
  for (const char letter : c) {
    if (std::ranges::count(c, letter) > 1) refuse(fmt::format("has {} twice in its result", letter), "remove one");
    if (std::ranges::count(a + b, letter) == 0)
      refuse(fmt::format("has {} in its result, but in no input", letter), "remove it");
  }
}

Extents Einsum::result_shape(const Tensor& a, const Tensor& b) const {
  std::map<char, std::pair<std::uint64_t, const Tensor*>> first_seen;
  for (const auto& [tensor, letters] : {std::pair(&a, subscripts_[0]), std::pair(&b, subscripts_[1])}) {
    if (tensor->rank() != letters.size()) {
      throw Error(ErrorKind::input,
                  fmt::format("{} is {}, but {} gives it {}", tensor->name(), format_extents(tensor->shape()), text(),
                              counted(letters.size(), "axis", "axes")),
                  "correct the shape");
    }
    for (std::size_t axis = 0; axis < letters.size(); ++axis) {
      const std::uint64_t extent = tensor->shape()[axis];
      const auto [known, owner] = first_seen.try_emplace(letters[axis], extent, tensor).first->second;
      if (known == extent) continue;
      throw Error(ErrorKind::input,
                  fmt::format("the shapes do not agree: in {}, {} is {} in {} ({}), but {} in {} ({})", text(),
                              letters[axis], known, owner->name(), format_extents(owner->shape()), extent,
                              tensor->name(), format_extents(tensor->shape())),
                  "give axes with the same letter the same length");
    }
  }
  Extents shape;
  for (const char letter : subscripts_[2]) shape.push_back(first_seen.at(letter).first);
  return shape;
}

void Einsum::check(const Tensor& a, const Tensor& b, const Tensor& c) const {
  const Extents shape = result_shape(a, b);
  if (shape != c.shape()) {
    throw Error(ErrorKind::input,
                fmt::format("the shapes do not agree: {} gives {}, but {} is {}", text(), format_extents(shape),
                            c.name(), format_extents(c.shape())),
                "correct the result's shape");
  }
  c.refuse_overlap();
}

std::string Einsum::text() const { return fmt::format("{},{}->{}", subscripts_[0], subscripts_[1], subscripts_[2]); }

}  // namespace gpukern
