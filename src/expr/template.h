#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// The text for each key.
using Fillings = std::map<std::string_view, std::string_view>;

// How many places each key fills.
using KeyUses = std::map<std::string_view, std::uint64_t>;

// Text with `$KEY$` placeholders, scanned once and filled many times.
class Template {
 public:
  // What becomes of a placeholder with no value, outside comments and literals. Inside them it is always text.
  enum class Unfilled { error_at_line, error, text };

  // `place` names the text in errors.
  Template(std::string text, std::string place, Unfilled unfilled);

  struct Filled {
    std::string text;
    std::vector<std::uint32_t> added_lines;  // See OriginFile.
  };

  // One pass: a value is never scanned again. Throws an input error for an unfilled placeholder.
  Filled fill(const Fillings& fillings) const;

  // Adds to `uses` the places that filling with its keys would fill, and returns the size of the text around them.
  std::uint64_t count_uses(KeyUses& uses) const;

  // Adds every key that filling would look for.
  void collect_keys(std::set<std::string>& keys) const;

  const std::string& text() const { return text_; }
  const std::string& place() const { return place_; }

 private:
  // Candidates may overlap: in `$a$b$`, which one is a placeholder depends on the keys given.
  struct Placeholder {
    std::uint32_t offset;
    std::uint32_t length;
    bool in_code;
  };

  std::string_view key_of(const Placeholder& placeholder) const;
  [[noreturn]] void refuse_unfilled(const Placeholder& placeholder, const Fillings& fillings) const;

  std::string text_;
  std::string place_;
  Unfilled unfilled_;
  std::vector<Placeholder> placeholders_;
};

}  // namespace gpukern
