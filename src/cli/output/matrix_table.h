#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backend/result.h"
#include "cli/output/table.h"

namespace gpukern {

// A table that shows many results at a glance. It has a row for each kernel of each variant, and a column for each
// target.
class MatrixTable {
 public:
  // The results must come in the order of their items.
  void add(const Result& result);

  std::string text() const;

 private:
  struct Cell {
    Status status;
    Budget budget;
    std::map<std::string, std::optional<Resources>> kernels;  // They are found by their symbols.
  };

  struct Variant {
    std::string name;
    Params params;
    std::map<Target, Cell> cells;
  };

  std::string reasons_text() const;
  static std::vector<std::string> row_of(const Variant& variant, const std::string& symbol,
                                         const std::map<Target, std::size_t>& columns);

  std::vector<Variant> variants_;
  ShortLabels labels_;
  std::map<std::string, std::size_t> misses_by_reason_;
  std::size_t hits_ = 0;
  std::size_t total_ = 0;
};

}  // namespace gpukern
