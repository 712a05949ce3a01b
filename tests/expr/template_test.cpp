#include "expr/template.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "base/action.h"
#include "base/error.h"
#include "base/strings.h"
#include "seeded.h"

namespace gpukern {
namespace {

std::string fill_by_scanning(std::string_view text, const Fillings& fillings) {
  std::string filled;
  while (!text.empty()) {
    const auto starts_here = [&](const auto& filling) {
      return text.starts_with("$" + std::string(filling.first) + "$");
    };
    const auto found = std::ranges::find_if(fillings, starts_here);
    filled += found != fillings.end() ? found->second : text.substr(0, 1);
    text.remove_prefix(found != fillings.end() ? found->first.size() + 2 : 1);
  }
  return filled;
}

std::string fill(const std::string& text, const Fillings& fillings) {
  return Template(text, "k.cu", Template::Unfilled::error_at_line).fill(fillings).text;
}

}  // namespace

TEST_CASE("filling random text equals one scan from the left, and has the size that its uses foretell") {
  Seeded random(1);
  const std::vector<std::string> pieces{"$",  "$",  "A",  "B",  "AB", "$A$", "1",  " ",
                                        "\n", "//", "/*", "*/", "\"", "'",   "\\", "R\"("};
  for (int i = 0; i < 5000; ++i) {
    const std::string text = random.sequence_of(pieces, 16);
    const std::string value = random.sequence_of(pieces, 3);
    const Fillings fillings{{"A", value}, {"AB", "$B$"}};
    INFO(text);
    const Template unfilled(text, "", Template::Unfilled::text);
    const std::string filled = unfilled.fill(fillings).text;
    REQUIRE(filled == fill_by_scanning(text, fillings));

    KeyUses uses{{"A", 0}, {"AB", 0}};
    std::uint64_t size = unfilled.count_uses(uses);
    for (const auto& [key, count] : uses) size += count * fillings.at(key).size();
    REQUIRE(size == filled.size());
  }
}

TEST_CASE("every line of filled text maps back to the line that it came from") {
  Seeded random(2);
  for (int i = 0; i < 500; ++i) {
    std::string text;
    for (int line = 1; line <= 8; ++line)
      text += random.sequence_of({"$A$", "$B$", "x"}, 3) + "@" + std::to_string(line) + "\n";
    const std::string value = random.sequence_of({"\n", "v"}, 4);
    auto filled = Template(text, "", Template::Unfilled::error).fill({{"A", value}, {"B", "\n"}});
    const OriginFile file{.filled = filled.text, .added_lines = filled.added_lines};
    std::uint32_t number = 0;
    for (const std::string_view line : lines_of(file.filled)) {
      ++number;
      if (contains(line, "@")) REQUIRE(parse_integer(split(line, "@").back()) == file.original_line(number));
    }
  }
}

TEST_CASE("a placeholder with no value is an error only in code") {
  CHECK_THROWS_WITH_AS(fill("\n\nint x = $A$;", {}), "k.cu:3: the placeholder $A$ has no value", Error);
  const std::string harmless = "// $A$\n/* $A$ */ asm(\"$L_a$1:\"); R\"x( \" $A$ )x\"; int cost$ = 5, $1$;";
  CHECK(fill(harmless, {}) == harmless);
}

}  // namespace gpukern
