#include "cli/output/report.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "cli/output/result.h"

namespace gpukern {

int exit_code_for(const std::set<ErrorKind>& faults) {
  const std::optional<ErrorKind> fault = ops::gravest(faults);
  return fault ? static_cast<int>(*fault) : 0;
}

void Report::on_start(std::size_t size) {
  size_ = size;
  start_ = std::chrono::steady_clock::now();
  if (console_.json) json_.resize(size);
}

void Report::on_result(std::size_t index, const Result& result, const ops::ResultExtras& extras) {
  if (console_.json) add_json(index, result_json(result, extras, /*with_dependencies=*/false));
  add_problems(index, result);
  if (size_ == 1) only_result_ = result.summary(/*with_reason=*/false);
  if (progress_) {
    progress_->advance(result);
  } else if (console_.verbose) {
    console_.note(result.summary(/*with_reason=*/true));
  }
}

void Report::add_problems(std::size_t index, const Result& result) {
  const std::lock_guard lock(mutex_);
  problems_.add(index, result);
}

void Report::show(const ops::Tally& tally) const {
  show_problems();
  if (!console_.json) return;

  std::string text =
      fmt::format(R"({{"compiled":{},"hits":{},"failed":{},"misses":{},"results":[)", tally.count(Status::compiled),
                  tally.count(Status::hit), tally.count(Status::failed), tally.count(Status::miss));
  const char* separator = "\n";
  for (const std::string& result : json_) {
    if (result.empty()) continue;  // It belongs to another shard.
    text.append(std::exchange(separator, ",\n")).append(result);
    // It is printed in pieces, as the whole would be a second copy of every result.
    if (text.size() < kMebibyte) continue;
    console_.print(text);
    text.clear();
  }
  console_.print(text += "\n]}\n");
}

std::string Report::summary(const ops::Tally& tally) const {
  std::string text =
      fmt::format("{} compiled, {}", tally.count(Status::compiled), counted(tally.count(Status::hit), "hit"));
  if (tally.count(Status::miss) > 0) text += ", " + counted(tally.count(Status::miss), "miss", "misses");
  return fmt::format("{}, {} failed in {}", text, tally.count(Status::failed),
                     format_duration(std::chrono::steady_clock::now() - start_));
}

}  // namespace gpukern
