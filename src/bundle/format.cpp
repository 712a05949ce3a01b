#include "bundle/format.h"

#include <fmt/core.h>

#include "spec/dtype.h"
#include "spec/value.h"
#include "util/codec.h"
#include "util/strings.h"

namespace gpukern {

std::string canonical_value(std::string_view text) {
  text = trim(text);
  if (text.starts_with('{') || text.starts_with('[')) {
    std::string list = replace_all(replace_all(text, "[", "{"), "]", "}");
    // Blanks matter only inside a string.
    if (!contains(list, "\"")) std::erase_if(list, [](char character) { return trim({&character, 1}).empty(); });
    return list;
  }
  const Value value = Value::untyped(lower_case(text));
  if (value.integer) return std::to_string(*value.integer);
  if (value.number) return fmt::format("{:.20g}", *value.number);
  return c_type_of(text).value_or(std::string(text));
}

std::string seal_row(std::string_view key, std::string_view payload) {
  return encode(digest_of_fields(key, payload)).append(payload);
}

}  // namespace gpukern
