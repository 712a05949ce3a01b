#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpukern {

// Text in columns, for people.
class Table {
 public:
  using Row = std::vector<std::string>;

  // `alignment` has an l or an r for each column; its last letter goes for any further ones.
  Table(const Row& headings, std::string alignment) : alignment_(std::move(alignment)) { add(headings); }

  void add(const Row& row);

  std::string text(std::string_view indent = "") const;

 private:
  std::vector<std::string> rows_;  // The cells of each with a NUL between them, which takes far less room than a Row.
  std::vector<std::size_t> widths_;
  std::string alignment_;
};

}  // namespace gpukern
