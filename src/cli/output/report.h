#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backend/result.h"
#include "base/error.h"
#include "cli/output/console.h"
#include "cli/output/problems.h"
#include "cli/output/progress.h"
#include "ops/build.h"

namespace gpukern {

// Returns the exit code for the gravest of the faults, or 0 if there is none.
int exit_code_for(const std::set<ErrorKind>& faults);

// Listens to an operation and shows its progress. It gathers the results as they come, and later tells them in the
// order of the items. It keeps no images, so a large command stays small.
class Report : public ops::Listener {
 public:
  explicit Report(Console& console) : console_(console) {}

  void on_warning(const std::string& text) override { console_.warn(text); }
  void on_start(std::size_t size) override;
  void on_compiles_start(std::size_t count) override { progress_.emplace(console_, count); }
  void on_result(std::size_t index, const Result& result, const ops::ResultExtras& extras) override;
  void on_finish() override { progress_.reset(); }

  // Shows the errors and warnings, and prints the JSON if that was asked for.
  void show(const ops::Tally& tally) const;

  // Returns a line such as "12 compiled, 3 hits, 1 failed in 4.2 s".
  std::string summary(const ops::Tally& tally) const;

  // Returns how the only result came about. It is empty if there are several.
  const std::string& only_result() const { return only_result_; }

 protected:
  std::size_t size() const { return size_; }
  void add_json(std::size_t index, std::string text) { json_[index] = std::move(text); }
  void add_problems(std::size_t index, const Result& result);
  void show_problems() const { problems_.show(console_); }

  Console& console_;

 private:
  std::size_t size_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::optional<Progress> progress_;
  std::mutex mutex_;
  Problems problems_;
  std::vector<std::string> json_;
  std::string only_result_;
};

}  // namespace gpukern
