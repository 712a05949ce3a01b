// Fills the `$KEY$` placeholders in a text.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Maps each key to the text that takes the place of its placeholders.
using Fillings = std::map<std::string_view, std::string_view>;

// Maps each key to the number of placeholders that it fills.
using KeyUses = std::map<std::string_view, std::uint64_t>;

// Text with `$KEY$` placeholders, scanned once and filled many times.
class Template {
 public:
  // Says what becomes of a placeholder with no value, outside comments and literals. It is an error, with or without a
  // line number, or it stays as text. Inside comments and literals it always stays.
  enum class Unfilled { error_at_line, error, text };

  // `place` names the text in errors.
  Template(std::string text, std::string place, Unfilled unfilled);

  struct Filled {
    std::string text;
    std::vector<std::uint32_t> added_lines;  // These are as in OriginFile.
  };

  // Returns the text with its placeholders filled. It makes one pass, so a value is never scanned for placeholders.
  // Throws an input error for a placeholder with no value, if the template's Unfilled says so.
  Filled fill(const Fillings& fillings) const;

  // Adds to the count of each key in `uses` the placeholders that it would fill. Returns the size of the rest of the
  // text.
  std::uint64_t count_uses(KeyUses& uses) const;

  // Adds to `keys` every key that fill() would look for.
  void collect_keys(std::set<std::string>& keys) const;

  const std::string& text() const { return text_; }
  const std::string& place() const { return place_; }

 private:
  // A stretch of the text that may be a placeholder. Two may overlap: in `$a$b$`, the keys given decide which one is.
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
