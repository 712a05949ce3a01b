#include "gpu/bench/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

constexpr double kLeft = 70;
constexpr double kRight = 650;
constexpr double kTop = 40;
constexpr double kBottom = 400;
constexpr double kLegendStep = 18;
constexpr double kLetterWidth = 7;

// Okabe and Ito's colours, which readers with any colour vision can tell apart.
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};
constexpr std::array kDashes{"none", "8 3", "2 3"};

struct Series {
  std::string name;
  std::vector<std::pair<double, double>> points;  // The size's logarithm to base 2, and the rate.
};

// One character that XML forbids makes the whole file unreadable, so each becomes U+FFFD, as bytes that are not UTF-8
// do.
std::string escaped(std::string_view text) {
  constexpr const char* replacement = "\uFFFD";
  std::string result;
  for (const char byte : valid_utf8(text)) {
    if (contains("<>&\t\n\r", {&byte, 1})) {
      result += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      result += static_cast<unsigned char>(byte) < ' ' ? replacement : std::string(1, byte);
    }
  }
  return replace_all(replace_all(result, "\uFFFE", replacement), "\uFFFF", replacement);
}

std::string text_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor, escaped(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' {}/>\n", x1, y1, x2, y2, style);
}

// Returns the step of the rate axis: 1, 2 or 5 times a power of ten, so that at most eight steps reach `highest`.
double step_for(double highest) {
  const double power = std::pow(10, std::floor(std::log10(highest / 8)));
  for (const double factor : {1, 2, 5}) {
    if (8 * factor * power >= highest) return factor * power;
  }
  return 10 * power;
}

class Chart {
 public:
  Chart(std::vector<Series> series, double peak) : series_(std::move(series)), peak_(peak) {
    double highest = peak;
    for (Series& one : series_) {
      std::ranges::sort(one.points);
      first_power_ = std::min(first_power_, static_cast<int>(std::floor(one.points.front().first)));
      last_power_ = std::max(last_power_, static_cast<int>(std::ceil(one.points.back().first)));
      for (const auto& point : one.points) highest = std::max(highest, point.second);
    }
    last_power_ = std::max(last_power_, first_power_ + 1);
    step_ = step_for(highest);
    steps_ = static_cast<int>(highest / step_) + 1;
  }

  std::string svg(const std::string& title) const {
    std::size_t longest_name = 0;
    for (const Series& one : series_) longest_name = std::max(longest_name, one.name.size());
    const double width = kRight + 60 + kLetterWidth * static_cast<double>(longest_name);
    const double height = std::max(kBottom + 50, kTop + kLegendStep * static_cast<double>(series_.size() + 1));
    std::string body = text_at(kLeft, kTop - 16, "start", title) + axes();
    for (std::size_t index = 0; index < series_.size(); ++index) body += curve(index);
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
        "font-family='sans-serif' font-size='12' xml:space='preserve'>"
        "\n<rect width='100%' height='100%' fill='white'/>\n{2}</svg>\n",
        width, height, body);
  }

 private:
  double x_of(double power) const {
    return kLeft + (kRight - kLeft) * (power - first_power_) / (last_power_ - first_power_);
  }
  double y_of(double rate) const { return kBottom - (kBottom - kTop) * rate / (step_ * steps_); }

  std::string axes() const {
    constexpr std::string_view faint = "stroke='#ddd'";
    std::string text = text_at((kLeft + kRight) / 2, kBottom + 38, "middle", "size");
    for (int step = 0; step <= steps_; ++step) {
      const double y = y_of(step * step_);
      text += line(kLeft, y, kRight, y, faint) + text_at(kLeft - 6, y + 4, "end", fmt::format("{:g}", step * step_));
    }
    for (int power = first_power_; power <= last_power_; power += (last_power_ - first_power_ + 11) / 12) {
      const double x = x_of(power);
      text += line(x, kTop, x, kBottom, faint) + text_at(x, kBottom + 18, "middle", format_count(1ULL << power));
    }
    if (peak_ <= 0) return text;
    return text + line(kLeft, y_of(peak_), kRight, y_of(peak_), "stroke='#555' stroke-dasharray='4 4'") +
           text_at(kLeft + 6, y_of(peak_) + 14, "start", fmt::format("peak {:.0f}", peak_));
  }

  std::string curve(std::size_t index) const {
    const char* const colour = kColours.at(index % kColours.size());
    const std::string style = fmt::format("fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'", colour,
                                          kDashes.at(index / kColours.size() % kDashes.size()));
    std::string points;
    std::string dots;
    for (const auto& [power, rate] : series_[index].points) {
      points += fmt::format("{:.1f},{:.1f} ", x_of(power), y_of(rate));
      dots += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3' fill='{}'/>\n", x_of(power), y_of(rate), colour);
    }
    const double y = kTop + kLegendStep * static_cast<double>(index) + 8;
    return fmt::format("<polyline points='{}' {}/>\n", points, style) + dots +
           line(kRight + 14, y, kRight + 38, y, style) + text_at(kRight + 44, y + 4, "start", series_[index].name);
  }

  std::vector<Series> series_;
  double peak_;
  int first_power_ = 62;
  int last_power_ = 0;
  double step_ = 1;
  int steps_ = 1;
};

}  // namespace

std::string plot_rates(const Device& device, const std::vector<Measurement>& measurements) {
  const bool in_flops = std::ranges::all_of(measurements, [](const auto& one) { return !one.timing || one.flops > 0; });
  std::vector<Series> series;
  for (const Measurement& measurement : measurements) {
    const auto rate = in_flops ? measurement.gigaflops_per_second() : measurement.gigabytes_per_second();
    if (!rate) continue;
    auto found = std::ranges::find(series, measurement.series(), &Series::name);
    if (found == series.end()) found = series.insert(found, {measurement.series()});
    found->points.emplace_back(std::log2(std::max<std::uint64_t>(measurement.size, 1)), *rate);
  }
  if (series.empty()) throw Error(ErrorKind::input, "nothing that was timed has a rate to plot");
  const double peak = in_flops ? peak_flops_per_second(device) : device.peak_bytes_per_second;
  return Chart(std::move(series), peak / 1e9).svg(fmt::format("{} on {}", in_flops ? "GFLOP/s" : "GB/s", device.name));
}

}  // namespace gpukern
