// Replays the search against the times that `gpukern tune --exhaustive --json` printed. It needs no GPU, and measures
// nothing: it is for work on the strategy.
//
//   tune_replay SEEDS TABLE.json...
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/units.h"
#include "tune/search/strategy.h"

namespace gpukern {
namespace {

using Table = nlohmann::ordered_json;

void replay(const Table& result, int seeds) {
  std::vector<Table> rows = result.at("variants");
  std::erase_if(rows, [](const Table& row) { return row.at("outcome") == "device_limit"; });
  // The tool lists the fastest first, which must tell the search nothing.
  std::ranges::sort(rows, {},
                    [](const Table& row) { return std::pair(row.at("default") != true, row.at("params").dump()); });
  std::vector<Params> variants;
  std::vector<TrialReport> reports;
  for (const Table& row : rows) {
    Params& params = variants.emplace_back();
    for (const auto& [name, value] : row.at("params").items()) params.emplace_back(name, value);
    const Table& time = row.at("screening_time_us");
    reports.push_back({row.at("outcome") != "over_budget" && row.at("outcome") != "not_built",
                       time.is_null() ? std::nullopt : std::optional(time.get<double>())});
  }
  const auto time_of = [](const TrialReport& report) { return report.time_us.value_or(INFINITY); };
  const double best = time_of(std::ranges::min(reports, {}, time_of));
  const auto valid = static_cast<double>(std::ranges::count(reports, true, &TrialReport::has_run));

  int near = 0;
  double worst = 0;
  double most_runs = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    double found = INFINITY;
    double runs = 0;
    const auto find = [&](std::size_t variant) {
      found = std::min(found, time_of(reports[variant]));
      runs += reports[variant].has_run ? 1 : 0;
      return std::optional(reports[variant]);
    };
    follow(*search_strategy(variants, seed), [](std::size_t /*variant*/) {}, find);
    near += found <= 1.03 * best ? 1 : 0;
    worst = std::max(worst, found / best);
    most_runs = std::max(most_runs, runs);
  }
  fmt::print(
      "{} at size {}: within 3% for {} of {} seeds, at worst {:.3f} of the best; at most {:.1f}% of {} were run\n",
      result.at("problem").dump(), result.at("size").dump(), near, seeds, worst, 100 * most_runs / valid, valid);
}

}  // namespace
}  // namespace gpukern

int main(int argc, char** argv) try {
  using namespace gpukern;
  const std::vector<std::string> words(argv + 1, argv + argc);
  for (std::size_t index = 1; index < words.size(); ++index) {
    const Table table = Table::parse(read_input(words[index], "table", kGibibyte));
    for (const Table& result : table.at("results")) replay(result, std::stoi(words[0]));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
