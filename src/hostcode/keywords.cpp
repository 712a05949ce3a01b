#include "hostcode/keywords.h"

#include <unordered_set>

#include "base/strings.h"

namespace gpukern::hostcode {
namespace {

std::unordered_set<std::string_view> set_of(std::string_view words) {
  const std::vector<std::string_view> pieces = split(words, " ");
  return {pieces.begin(), pieces.end()};
}

}  // namespace

bool is_type_keyword(std::string_view word) {
  static const auto words = set_of(
      "auto bool char char8_t char16_t char32_t double float int long short signed unsigned void wchar_t __int128");
  return words.contains(word);
}

bool is_specifier(std::string_view word) {
  static const auto words = set_of(
      "const consteval constexpr constinit explicit extern friend inline mutable register static thread_local typedef "
      "typename virtual volatile __extension__ __inline __inline__ __restrict __restrict__ __thread");
  return words.contains(word);
}

bool is_keyword(std::string_view word) {
  static const auto words = set_of(
      "alignas alignof and asm break case catch concept const_cast continue default delete do dynamic_cast else false "
      "for goto if namespace new noexcept not nullptr operator or private protected public reinterpret_cast requires "
      "return sizeof static_assert static_cast switch template this throw true try typeid using while __asm__ "
      "__attribute__ __declspec");
  return words.contains(word) || is_type_keyword(word) || is_specifier(word) || is_class_key(word) || is_decltype(word);
}

}  // namespace gpukern::hostcode
