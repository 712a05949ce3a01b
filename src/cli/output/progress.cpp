#include "cli/output/progress.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.h"

namespace gpukern {

Progress::Progress(Console& console, std::size_t total) : console_(console), total_(total) {
  if (console.has_status_line())
    painter_ = std::jthread([this](const std::stop_token& stop) { draw_until_stopped(stop); });
}

Progress::~Progress() {
  if (!painter_.joinable()) return;
  painter_.request_stop();
  painter_.join();
  console_.set_status_line("");
}

void Progress::advance(const Result& result) {
  const std::lock_guard lock(mutex_);
  ++done_;
  failed_ += result.status == Status::failed ? 1 : 0;
  last_done_ = Clock::now();
  if (console_.verbose || (!painter_.joinable() && total_ > 1)) {
    console_.note(fmt::format("[{}/{}] {}", done_, total_, result.summary(console_.verbose)));
  }
}

void Progress::draw_until_stopped(const std::stop_token& stop) {
  std::condition_variable_any never_notified;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    console_.set_status_line(bar());
    never_notified.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
  }
}

std::string Progress::bar() const {
  constexpr std::size_t width = 28;
  std::string text = fmt::format("[{:<{}}] {}/{}", std::string(width * done_ / total_, '#'), width, done_, total_);
  if (failed_ > 0) text += fmt::format(", {} failed", failed_);
  if (done_ == 0) return text + ", " + format_duration(Clock::now() - start_) + " so far";

  const Seconds whole = Seconds(last_done_ - start_) * static_cast<double>(total_) / static_cast<double>(done_);
  const auto left = std::chrono::ceil<std::chrono::seconds>(whole - (Clock::now() - start_));
  return fmt::format("{}, about {} left", text, format_duration(std::max(left, std::chrono::seconds(1))));
}

}  // namespace gpukern
