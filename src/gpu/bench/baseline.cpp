#include "gpu/bench/baseline.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/files.h"
#include "base/source_text.h"
#include "expr/json_field.h"

namespace gpukern {
namespace {

// Two processes that time the same code differ by more than the runs within either do.
constexpr double kNoiseShare = 0.03;
constexpr double kNoiseMicroseconds = 0.2;

constexpr const char* kHowToMake = "give --compare what an earlier `gpukern bench --json` printed";

JsonField required(const JsonField& object, const char* name) {
  if (auto field = object.find(name)) return *field;
  throw object.error(fmt::format("there is no field \"{}\"", name), kHowToMake);
}

double time_in(const JsonField& field) {
  const auto number = field.value().number;
  if (!number || *number < 0) throw field.error("expected a time", kHowToMake);
  return static_cast<double>(*number);
}

}  // namespace

Baseline::Baseline(const std::string& path) {
  const JsonNode document = parse_json(clean_source_text(read_input(path, "baseline", kMaxSourceBytes), path), path);
  const JsonField top(document, path);
  device_ = required(required(top, "device"), "name").string();
  if (const auto cache = top.find("cache")) cache_ = cache->string();
  for (const JsonField& result : required(top, "results").elements()) {
    const JsonField time = required(result, "time_us");
    if (time.kind() == JsonNode::Kind::null) continue;
    // gpukern 0.1 gave such a result a time, which included the host's.
    if (const auto is_exact = result.find("launch_latency_hidden"); is_exact && !is_exact->boolean()) continue;
    std::map<std::string, std::string> params;
    if (const auto given = result.find("params")) {
      for (const JsonField& param : given->fields()) params[param.key()] = param.string_or_number();
    }
    const auto spread = result.find("spread_us");
    const Key key{required(result, "op").string(), required(result, "type").string(), params,
                  required(result, "size").integer(0, std::numeric_limits<std::int64_t>::max())};
    times_[key] = {time_in(time), spread ? time_in(*spread) : 0};
  }
}

std::optional<Comparison> Baseline::compare(const Measurement& measurement) const {
  const auto found = times_.find(
      {measurement.op, measurement.type, {measurement.params.begin(), measurement.params.end()}, measurement.size});
  if (!measurement.timing || found == times_.end() || found->second.median_us == 0) return std::nullopt;

  const Time& old = found->second;
  const double difference = measurement.timing->median_us - old.median_us;
  const double noise =
      std::max(kNoiseShare * old.median_us, kNoiseMicroseconds) + (old.spread_us + measurement.timing->spread_us()) / 2;
  Comparison comparison{old.median_us, difference / old.median_us};
  if (std::abs(difference) > noise)
    comparison.verdict = difference > 0 ? Comparison::Verdict::slower : Comparison::Verdict::faster;
  return comparison;
}

}  // namespace gpukern
