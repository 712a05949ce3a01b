#include "cli/output/tune_report.h"

#include <fmt/core.h>

#include <array>

#include "base/paths.h"
#include "base/strings.h"
#include "cli/output/table.h"

namespace gpukern {
namespace {

// Returns how many times as fast as the default the trial was.
std::optional<double> gain_of(const TuningResult& result, const Trial& trial) {
  const auto base = result.default_time_us();
  return base && trial.time_us() > 0 ? std::optional(*base / *trial.time_us()) : std::nullopt;
}

bool is_default(const TuningResult& result, std::size_t index) { return result.has_default && index == 0; }

Table::Row row_of(const TuningResult& result, std::size_t place) {
  const std::size_t index = result.ranking[place];
  const Trial& trial = result.trials[index];
  Table::Row row{std::to_string(place + 1)};
  for (const auto& value : values_named(trial.params, result.tuned)) row.push_back(abbreviated(value.second));
  const auto gain = gain_of(result, trial);
  std::vector<std::string> notes;
  if (place == 0) notes.emplace_back("best");
  if (is_default(result, index)) notes.emplace_back("default");
  if (index == result.stored) notes.emplace_back("stored before");
  if (!trial.final_us) notes.emplace_back("screened only");
  row.insert(row.end(),
             {fmt::format("{:.2f}", *trial.time_us()), gain ? fmt::format("{:.2f}x", *gain) : "", join(notes, ", ")});
  return row;
}

std::string table_of(const TuningResult& result, std::size_t top) {
  Table::Row headings{"rank"};
  for (const auto& value : values_named(result.trials.front().params, result.tuned)) headings.push_back(value.first);
  headings.insert(headings.end(), {"time, µs", "gain", ""});
  Table table(headings, std::string(headings.size() - 1, 'r') + 'l');
  for (std::size_t place = 0; place < result.ranking.size(); ++place) {
    const std::size_t index = result.ranking[place];
    if (place < top || is_default(result, index) || index == result.stored) table.add(row_of(result, place));
  }
  return table.text();
}

std::string tally_of(const TuningResult& result) {
  const std::array<std::pair<std::uint64_t, const char*>, 8> counts{{
      {result.ruled_out, "ruled out by constraints"},
      {result.count(TrialOutcome::device_limit), "past the device's limits"},
      {result.count(TrialOutcome::not_built), "not built"},
      {result.count(TrialOutcome::over_budget), "over budget"},
      {result.count(TrialOutcome::wrong_answer), "with a wrong answer"},
      {result.count(TrialOutcome::failed), "failed"},
      {result.count(TrialOutcome::not_tried), result.is_out_of_time ? "not tried in the time given" : "not tried"},
      {result.count(TrialOutcome::timed), "timed"},
  }};
  std::vector<std::string> parts;
  for (const auto& [count, words] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, words));
  }
  return fmt::format("{}: {}", counted(result.ruled_out + result.trials.size(), "variant"), join(parts, ", "));
}

Json variant_json(const TuningResult& result, std::size_t index) {
  const Trial& trial = result.trials[index];
  return {{"params", object_of(trial.params)},
          {"outcome", name_of(trial.outcome)},
          {"time_us", figure(trial.time_us())},
          {"screening_time_us", figure(trial.screening_us)},
          {"gain", figure(gain_of(result, trial))},
          {"default", is_default(result, index)},
          {"stored", index == result.stored},
          {"finalist", trial.final_us.has_value()},
          {"resumed", trial.is_resumed},
          {"error", trial.failure ? Json(trial.failure->error().cause_and_fix()) : Json()}};
}

Json counts_json(const TuningResult& result) {
  Json counts{{"space", result.ruled_out + result.trials.size()}, {"constraint", result.ruled_out}};
  for (int outcome = 0; outcome <= static_cast<int>(TrialOutcome::timed); ++outcome) {
    counts[std::string(name_of(TrialOutcome{outcome}))] = result.count(TrialOutcome{outcome});
  }
  counts["measured"] = result.measured();
  return counts;
}

}  // namespace

std::string tuning_text(const TuningResult& result, const std::string& file, std::size_t top) {
  std::string text = fmt::format("\n{}\n{}\n", result.label(), tally_of(result));
  if (!result.ranking.empty()) text += "\n" + table_of(result, top);
  if (result.is_won_from_outside()) {
    text += "\nThe choice that was stored before lies outside this command's space, and stays: none here beats it.\n";
  } else if (result.is_stored_outside && !file.empty()) {
    text += "\nThe choice that was stored before lies outside this command's space, and has lost.\n";
  }
  return file.empty() ? text : text + fmt::format("\nThe choice is stored in {}\n", display_path(file));
}

Json tuning_json(const TuningResult& result, const std::string& file) {
  Json variants = Json::array();
  for (const std::size_t index : result.ranking) variants.push_back(variant_json(result, index));
  for (std::size_t index = 0; index < result.trials.size(); ++index) {
    if (result.trials[index].outcome != TrialOutcome::timed) variants.push_back(variant_json(result, index));
  }
  return {{"name", result.kernel},
          {"problem", object_of(result.problem)},
          {"size", result.size},
          {"tuned", result.tuned},
          {"strategy", result.is_exhaustive ? "exhaustive" : "search"},
          {"out_of_time", result.is_out_of_time},
          {"verified", result.is_checked},
          {"counts", counts_json(result)},
          {"best", result.ranking.empty() ? Json() : variants.front()},
          {"default", result.has_default ? variant_json(result, 0) : Json()},
          {"stored_outside", result.is_stored_outside},
          {"file", file.empty() ? Json() : Json(file)},
          {"error", result.failure ? Json(result.failure->error().cause_and_fix()) : Json()},
          {"variants", variants}};
}

}  // namespace gpukern
