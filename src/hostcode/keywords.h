#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "base/strings.h"

namespace gpukern::hostcode {

bool is_keyword(std::string_view word);

// `int`, `unsigned`, `auto` and the like.
bool is_type_keyword(std::string_view word);

// `const`, `static`, `typedef` and the like, which may stand around a type.
bool is_specifier(std::string_view word);

inline bool is_class_key(std::string_view word) { return is_among(word, {"struct", "class", "union", "enum"}); }
inline bool is_decltype(std::string_view word) { return is_among(word, {"decltype", "__typeof__", "typeof"}); }

}  // namespace gpukern::hostcode
