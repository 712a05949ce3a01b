#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backend/result.h"
#include "cli/output/console.h"

namespace gpukern {

// Gathers the errors and warnings of many results, and shows each once, under the variants and targets that have it.
class Problems {
 public:
  // `index` is the result's place in the workload, which decides the order of showing.
  void add(std::size_t index, const Result& result);

  void show(Console& console) const;

 private:
  struct Subject {
    std::string variant;
    std::string target;
  };

  struct Problem {
    std::pair<std::size_t, std::size_t> order;  // This is the first result that has it, and its place there.
    std::string text;
    std::string fix;
    bool is_diagnostic = false;
    bool is_error = false;  // It is in a result that failed or missed.
    std::set<std::size_t> results;
  };

  void add_problem(const std::string& identity, Problem problem);
  std::string name_subjects(const std::set<std::size_t>& results) const;

  std::map<std::size_t, Subject> subjects_;
  std::map<std::pair<bool, std::string>, Problem> problems_;
};

}  // namespace gpukern
