// The small readers of what users type.
#include <doctest/doctest.h>

#include "base/paths.h"
#include "base/source_text.h"
#include "base/spelling.h"
#include "base/strings.h"
#include "base/units.h"
#include "expr/value_list.h"

namespace gpukern {

TEST_CASE("a comma inside brackets or quotes belongs to its value") {
  using Values = std::vector<std::string_view>;
  CHECK(split_value_list("1, 2 ,3") == Values{"1", "2", "3"});
  CHECK(split_value_list("{1,2},pair<int,int>,\"a,b\"") == Values{"{1,2}", "pair<int,int>", "\"a,b\""});
  CHECK(split_value_list("<,>") == Values{"<", ">"});
  CHECK(split_value_list("1<<2,1<<3") == Values{"1<<2", "1<<3"});
}

TEST_CASE("sizes") {
  CHECK(parse_size("500M") == 500 * kMebibyte);
  CHECK(parse_size(" 1.5 gib ") == 1536 * kMebibyte);
  for (const char* bad : {"", "G", "-1", "1X", "99999999999T", "nan"}) CHECK_MESSAGE(!parse_size(bad), bad);
}

TEST_CASE("a path keeps its .. and loses its .") {
  CHECK(absolute_path("/a/./link/../b//c/") == "/a/link/../b/c");
  CHECK(!path_below("/a/b", "/a/bc"));
}

TEST_CASE("cleaning text changes only its mark and its line ends") {
  CHECK(clean_source_text("\xef\xbb\xbf"
                          "a\r\nb\r\nc\xe9\n",
                          "") == "a\nb\nc\xe9\n");
}

TEST_CASE("text is cut between characters, and bytes that are no character are replaced") {
  CHECK(utf8_prefix("a日本", 3) == "a");
  CHECK(utf8_prefix("a日本", 4) == "a日");
  CHECK(utf8_prefix("a日本", 99) == "a日本");
  CHECK(!is_utf8("caf\xe9 noir"));
  CHECK(valid_utf8("caf\xe9 noir") == "caf\ufffd noir");
  CHECK(count_characters("Gr\xfc日本") == 5);
}

TEST_CASE("only a close choice is suggested") {
  CHECK(nearest("Sorces", {"sources", "options"}) == "sources");
  CHECK(!nearest("banana", {"sources", "options"}));
}

}  // namespace gpukern
