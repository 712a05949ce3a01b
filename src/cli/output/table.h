#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/action.h"

namespace gpukern {

// Lays text out in columns, for people.
class Table {
 public:
  using Row = std::vector<std::string>;

  // `alignment` has an l (left) or an r (right) for each column. Its last letter also counts for any further columns.
  Table(const Row& headings, std::string alignment) : alignment_(std::move(alignment)) { add(headings); }

  void add(const Row& row);

  std::string text(std::string_view indent = "") const;

 private:
  std::vector<std::string> rows_;  // Each has its cells with NULs between, which takes far less room than a Row.
  std::vector<std::size_t> widths_;
  std::string alignment_;
};

// Makes short labels for the rows of a table. If a kernel has many parameters, the values that all its rows share are
// left out, and told once in a legend.
class ShortLabels {
 public:
  // Every row must be added before any is labelled.
  void add(const std::string& name, const Params& params);

  std::string label(const std::string& name, Params params) const;

  // Returns a line for each kernel whose labels leave something out.
  std::string legend() const;

 private:
  std::map<std::string, Params> shared_;
};

}  // namespace gpukern
