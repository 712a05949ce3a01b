#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpukern {

// Text in columns, for people.
class Table {
 public:
  using Row = std::vector<std::string>;

  // `alignment` has an l or an r for each column; its last letter goes for any further ones.
  Table(Row headings, std::string alignment) : rows_{std::move(headings)}, alignment_(std::move(alignment)) {}

  void add(Row row) { rows_.push_back(std::move(row)); }

  std::string text(std::string_view indent = "") const;

 private:
  std::vector<Row> rows_;
  std::string alignment_;
};

}  // namespace gpukern
