#include "cli/report.h"

#include <fmt/core.h>

#include <utility>

#include "util/strings.h"
#include "util/units.h"

namespace gpukern {

Report::Report(Console& console, std::size_t size, Misses misses)
    : console_(console), misses_(misses), json_(console.json ? size : 0) {}

void Report::add(std::size_t index, const Result& result, const ResultExtras& extras) {
  if (console_.json) json_[index] = result_json(result, extras);
  const std::lock_guard lock(mutex_);
  ++counts_.at(static_cast<std::size_t>(result.status));
  if (result.status == Status::miss && misses_ == Misses::are_answers) return;
  if (!result.has_image()) faults_.insert(result.failure ? result.failure->kind : ErrorKind::miss);
  problems_.add(index, result);
}

void Report::show() const {
  problems_.show(console_);
  if (!console_.json) return;
  std::string text =
      fmt::format(R"({{"compiled":{},"hits":{},"failed":{},"misses":{},"results":[)", count(Status::compiled),
                  count(Status::hit), count(Status::failed), count(Status::miss));
  const char* separator = "\n";
  for (const std::string& result : json_) {
    if (result.empty()) continue;  // It belongs to another shard.
    text.append(std::exchange(separator, ",\n")).append(result);
    // In pieces, as the whole would be a second copy of every result.
    if (text.size() >= kMebibyte) console_.print(std::exchange(text, {}));
  }
  console_.print(text += "\n]}\n");
}

std::string Report::tally() const {
  std::string text = fmt::format("{} compiled, {}", count(Status::compiled), counted(count(Status::hit), "hit"));
  if (count(Status::miss) > 0) text += ", " + counted(count(Status::miss), "miss", "misses");
  return fmt::format("{}, {} failed in {}", text, count(Status::failed),
                     format_duration(std::chrono::steady_clock::now() - start_));
}

int gravest_exit_code(const std::set<ErrorKind>& faults) {
  for (const ErrorKind kind : {ErrorKind::input, ErrorKind::machine, ErrorKind::kernel, ErrorKind::miss}) {
    if (faults.contains(kind)) return static_cast<int>(kind);
  }
  return 0;
}

}  // namespace gpukern
