// A translation unit as NVRTC's preprocessor prints it: macros are gone, and #line says where each part came from.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "base/lexer.h"
#include "base/roots.h"

namespace gpukern::hostcode {

// What follows `#line 1 "__gpukern_names"` is no code, but name expressions, each ended by a semicolon.
constexpr std::string_view kNamesFile = "__gpukern_names";

struct CodeToken : Token {
  bool in_toolkit = false;
};

// Sorts the text by where it came from. All views point into that text.
class Unit {
 public:
  Unit(std::string_view text, std::vector<Root> roots);

  std::string_view text() const { return text_; }

  // The tokens of the files that may hold host code. The others, which were written for NVRTC, are called opaque.
  const std::vector<CodeToken>& code() const { return code_; }

  // The parts that must not be compiled a second time, in order.
  const std::vector<std::string_view>& spent() const { return spent_; }

  const std::vector<std::string>& name_expressions() const { return name_expressions_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Whether NVRTC itself or a stand-in header has this name.
  bool is_standard(std::string_view name) const { return standard_names_.contains(name); }

  bool is_standard_function(std::string_view name) const { return standard_functions_.contains(name); }

  bool is_in_opaque_code(std::string_view name) const { return opaque_names_.contains(name); }

  // "file(line)", as in NVRTC's log.
  std::string place_of(std::string_view token) const;

 private:
  enum class Kind { user, toolkit, library, stand_in, built_in, names };
  struct Section {
    const char* start;
    std::string_view file;
    std::int64_t line;
    Kind kind;
  };

  Kind kind_of(std::string_view file) const;
  void read_directive(Lexer& lexer, const Token& hash);
  void read_token(const Token& token);
  void enter(Section section, const char* directive);

  std::string_view text_;
  std::vector<Root> roots_;
  std::vector<Section> sections_;
  std::vector<CodeToken> code_;
  std::vector<std::string_view> spent_;
  std::vector<std::string> name_expressions_;
  const char* name_start_ = nullptr;
  std::string_view missing_header_;
  std::vector<std::string> warnings_;
  std::unordered_set<std::string_view> standard_names_;
  std::unordered_set<std::string_view> standard_functions_;
  std::unordered_set<std::string_view> opaque_names_;
};

}  // namespace gpukern::hostcode
