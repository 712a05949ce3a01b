#pragma once

#include <map>
#include <string>
#include <vector>

#include "hostcode/tokens.h"

namespace gpukern::hostcode {

// Changes to a unit's tokens. Whatever they are, every line that is left keeps its file and number.
class Edits {
 public:
  Edits(const Unit& unit, const Tokens& tokens)
      : unit_(unit), tokens_(tokens), erased_(tokens.size()), erased_gap_before_(tokens.size()) {}

  // The pragmas between the tokens go too.
  void erase(Range range);

  // `text` has no line feed. It goes before the token, erased or not, and after what was inserted there earlier.
  void insert(std::size_t token, std::string_view text);

  void replace(Range range, std::string_view text) {
    erase(range);
    insert(range.begin, text);
  }

  // The edited text, without the unit's spent parts.
  std::string apply() const;

 private:
  const Unit& unit_;
  const Tokens& tokens_;
  std::vector<bool> erased_;
  std::vector<bool> erased_gap_before_;
  std::map<std::size_t, std::string> insertions_;
};

}  // namespace gpukern::hostcode
