#pragma once

#include <array>
#include <chrono>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "cli/console.h"
#include "cli/problems.h"
#include "cli/result_json.h"

namespace gpukern {

// The gravest: a wrong input, then a lacking machine, a failed kernel, a miss.
int gravest_exit_code(const std::set<ErrorKind>& faults);

// Gathers the results of a command as they come, in any order and from many threads, and tells them in the plan's
// order. It keeps no images, so a large command stays small.
class Report {
 public:
  // Under --no-compile a miss is an error; to `inspect` it is otherwise just an answer.
  enum class Misses { are_errors, are_answers };

  Report(Console& console, std::size_t size, Misses misses);

  void add(std::size_t index, const Result& result, const ResultExtras& extras = {});

  // Shows the errors and warnings, and prints the JSON if that was asked for.
  void show() const;
  void show_problems() const { problems_.show(console_); }

  // "12 compiled, 3 hits, 1 failed in 4.2 s".
  std::string tally() const;

  int exit_code() const { return gravest_exit_code(faults_); }

 private:
  std::size_t count(Status status) const { return counts_.at(static_cast<std::size_t>(status)); }

  Console& console_;
  Misses misses_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

  std::mutex mutex_;
  std::array<std::size_t, 4> counts_{};
  std::set<ErrorKind> faults_;
  Problems problems_;
  std::vector<std::string> json_;
};

}  // namespace gpukern
