#include "cli/output/bench_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "cli/output/listings.h"
#include "cli/output/table.h"

namespace gpukern {
namespace {

const char* name_of(Comparison::Verdict verdict) {
  return std::array{"same", "faster", "slower"}.at(static_cast<std::size_t>(verdict));
}

// JSON has no NaN or infinity, so those stay text.
Json answer_json(const std::string& text) {
  return text.empty() ? Json() : Json::accept(text) ? Json::parse(text) : Json(text);
}

Json value_json(const Measurement& measurement) {
  if (measurement.answers.size() == 1) return answer_json(measurement.answers.front().second);
  Json value;
  for (const auto& [name, text] : measurement.answers) value[name] = answer_json(text);
  return value;
}

// Every result has the same fields, so that they are also the columns of the CSV.
Json result_json(const ops::BenchReport& report, const Measurement& measurement) {
  const Timing timing = measurement.timing.value_or(Timing{});
  const auto if_timed = [&](const Json& value) { return measurement.timing ? value : Json(); };
  Json result{{"op", measurement.op},
              {"type", measurement.type},
              {"params", object_of(measurement.params)},
              {"size", measurement.size},
              {"tuned", measurement.is_tuned},
              {"time_us", if_timed(figure(timing.median_us))},
              {"spread_us", if_timed(figure(timing.spread_us()))},
              {"runs", timing.runs},
              {"gb_per_s", figure(measurement.gigabytes_per_second())},
              {"gflop_per_s", figure(measurement.gigaflops_per_second())},
              {"share_of_peak", figure(measurement.share_of_peak(report.device))},
              {"value", value_json(measurement)},
              {"verified", measurement.verified  ? Json(*measurement.verified)
                           : measurement.failure ? Json(false)
                                                 : Json()},
              {"throttling", timing.throttling ? Json(*timing.throttling) : Json()},
              {"launch_latency_hidden", measurement.failure ? Json() : Json(!measurement.launches_blocked())},
              {"error", measurement.failure ? Json(measurement.failure->error().cause_and_fix()) : Json()}};
  if (!report.baseline) return result;
  const auto comparison = report.comparison_of(measurement);
  result["old_time_us"] = comparison ? figure(comparison->old_us) : Json();
  result["change"] = comparison ? figure(comparison->change) : Json();
  result["verdict"] = comparison ? Json(name_of(comparison->verdict)) : Json();
  return result;
}

std::string csv_cell(const Json& value) {
  if (value.empty()) return "";
  if (value.is_number() || value.is_boolean()) return json_text(value);
  std::string text = value.is_string() ? valid_utf8(value.get<std::string>()) : json_text(value);
  // A spreadsheet would run such text as a formula.
  if ((text.find_first_of("\t\r\n") == 0 || trim(text).find_first_of("=+-@") == 0) && text != "-inf")
    text.insert(0, "'");
  return text.find_first_of(",\"\r\n") == std::string::npos ? text : '"' + replace_all(text, "\"", "\"\"") + '"';
}

std::string rate_text(std::optional<double> rate) {
  return rate ? fmt::format("{:.{}f}", *rate, *rate < 10 ? 2 : *rate < 100 ? 1 : 0) : "";
}

std::string check_text(const Measurement& measurement) {
  if (measurement.verified) return *measurement.verified ? "right" : "WRONG";
  return measurement.failure ? "FAILED" : "unchecked";
}

struct Column {
  const char* heading;
  char alignment;
  std::string cell;
};

std::vector<Column> columns_of(const ops::BenchReport& report, const Measurement& measurement,
                               const ShortLabels& labels) {
  const Timing timing = measurement.timing.value_or(Timing{});
  const bool is_timed = timing.median_us > 0;
  const auto share = measurement.share_of_peak(report.device);
  const auto comparison = report.comparison_of(measurement);
  const bool has_one_answer = measurement.answers.size() == 1;
  return {
      {"kernel", 'l', labels.label(measurement.op, measurement.params)},
      {"type", 'l', measurement.type},
      {"size", 'r', format_count(measurement.size)},
      {"values", 'l', measurement.is_tuned ? "tuned" : ""},
      {"time, µs", 'r', is_timed ? fmt::format("{:.2f}", timing.median_us) : ""},
      {"spread", 'r', is_timed ? fmt::format("{:.1f}%", 100 * timing.spread_us() / timing.median_us) : ""},
      {"GB/s", 'r', rate_text(measurement.gigabytes_per_second())},
      {"GFLOP/s", 'r', rate_text(measurement.gigaflops_per_second())},
      {"of peak", 'r', share ? fmt::format("{:.1f}%", 100 * *share) : ""},
      {"change", 'l',
       comparison ? fmt::format("{:+.1f}% {}", 100 * comparison->change, name_of(comparison->verdict)) : ""},
      {"throttled by", 'l', join(timing.throttling.value_or(std::vector<std::string>{}), ", ")},
      {"answer", 'l', check_text(measurement)},
      {"value", 'l',
       !has_one_answer                         ? ""
       : measurement.answers[0].second.empty() ? "none"
                                               : measurement.answers[0].second},
  };
}

// The table leaves out the columns that are empty throughout.
std::string table_text(const std::vector<std::vector<Column>>& rows) {
  Table::Row headings;
  std::string alignment;
  std::vector<Table::Row> cells(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    if (std::ranges::all_of(rows, [&](const auto& row) { return row[column].cell.empty(); })) continue;
    headings.emplace_back(rows.front()[column].heading);
    alignment += rows.front()[column].alignment;
    for (std::size_t row = 0; row < rows.size(); ++row) cells[row].push_back(rows[row][column].cell);
  }
  Table table(headings, alignment);
  for (const Table::Row& row : cells) table.add(row);
  return table.text();
}

}  // namespace

std::string bench_text(const ops::BenchReport& report) {
  ShortLabels labels;
  for (const Measurement& measurement : report.measurements) labels.add(measurement.op, measurement.params);
  std::vector<std::vector<Column>> rows;
  std::string statistics;
  for (const Measurement& measurement : report.measurements) {
    rows.push_back(columns_of(report, measurement, labels));
    if (measurement.answers.size() < 2) continue;
    statistics += fmt::format("\n{}\n", measurement.label());
    for (const auto& [name, value] : measurement.answers)
      statistics += fmt::format("  {:8}{}\n", name, value.empty() ? "none" : value);
  }
  return fmt::format("{}, peak {:.0f} GB/s; median device times with a {} L2 cache\n\n{}{}{}", report.device.name,
                     report.device.peak_bytes_per_second / 1e9, report.cache, table_text(rows), labels.legend(),
                     statistics);
}

Json bench_json(const ops::BenchReport& report) {
  Json results = Json::array();
  for (const Measurement& measurement : report.measurements) results.push_back(result_json(report, measurement));
  return {{"device", device_json(report.device)}, {"cache", report.cache}, {"results", results}};
}

std::string bench_csv(const ops::BenchReport& report) {
  std::string text;
  for (const Measurement& measurement : report.measurements) {
    std::vector<std::string> headings{"device"};
    std::vector<std::string> cells{csv_cell(report.device.name)};
    const Json result = result_json(report, measurement);
    for (const auto& [name, value] : result.items()) {
      headings.push_back(name);
      cells.push_back(csv_cell(value));
    }
    text += (text.empty() ? join(headings, ",") + "\n" : "") + join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace gpukern
