#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/action.h"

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

// Labels for the rows of a table. Of a kernel with many parameters, the values that all its rows share are told once.
class ShortLabels {
 public:
  // Every row must be added before any is labelled.
  void add(const std::string& name, const Params& params);

  std::string label(const std::string& name, Params params) const;

  // A line for each kernel whose labels leave something out.
  std::string legend() const;

 private:
  std::map<std::string, Params> shared_;
};

}  // namespace gpukern
