#include "cli/output/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/strings.h"

namespace gpukern {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr int kRed = 31;
constexpr int kMagenta = 35;

bool is_terminal() { return ::isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb"; }

std::string in_colour(std::string_view text, int colour) {
  if (!is_terminal() || !environment_variable("NO_COLOR").empty()) return std::string(text);
  return fmt::format("\x1b[1;{}m{}\x1b[0m", colour, text);
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void Console::print(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() || std::fflush(stdout) != 0) {
    throw Error(ErrorKind::input, "cannot write to standard output: " + last_system_error());
  }
}

void Console::summarise(std::string_view line) {
  if (!quiet && !json) print(fmt::format("{}\n", line));
}

void Console::note(std::string_view line) {
  if (!quiet) write_message(fmt::format("{}\n", line));
}

void Console::warn(std::string_view text) {
  note(fmt::format("gpukern: {} {}", in_colour("warning:", kMagenta), text));
}

void Console::error(std::string_view cause, std::string_view fix) {
  std::string text = fmt::format("gpukern: {} {}\n", in_colour("error:", kRed), cause);
  if (!fix.empty()) text += fmt::format("  fix: {}\n", fix);
  write_message(text);
}

void Console::show_diagnostic(std::string_view lines) {
  const std::string with_errors = replace_all(lines, "): error", "): " + in_colour("error", kRed));
  write_message(replace_all(with_errors, "): warning", "): " + in_colour("warning", kMagenta)));
}

bool Console::has_status_line() const { return !quiet && is_terminal(); }

void Console::set_status_line(std::string text) {
  // A line that wrapped could not be erased.
  text.resize(std::min(text.size(), terminal_width() - 1));
  const std::lock_guard lock(mutex_);
  status_line_ = std::move(text);
  std::fputs(fmt::format("{}{}", kEraseLine, status_line_).c_str(), stderr);
}

void Console::write_message(std::string_view text) {
  const std::lock_guard lock(mutex_);
  const std::string whole = fmt::format("{}{}{}", status_line_.empty() ? "" : kEraseLine, text, status_line_);
  std::fwrite(whole.data(), 1, whole.size(), stderr);
}

}  // namespace gpukern
