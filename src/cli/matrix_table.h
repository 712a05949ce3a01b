#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/short_labels.h"
#include "engine/result.h"

namespace gpukern {

// Many results at a glance: a row for each kernel of each variant, and a column for each architecture.
class MatrixTable {
 public:
  // In the plan's order. `budget` is the request's, and matters only if the result has failed.
  void add(const Result& result, const Budget& budget = {});

  std::string text() const;

 private:
  struct Cell {
    Status status;
    Budget budget;
    std::map<std::string, std::optional<Resources>> kernels;  // By symbol.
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
