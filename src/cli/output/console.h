#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace gpukern {

// Results go to standard output, and all else to standard error. Safe to call from many threads.
class Console {
 public:
  bool json = false;   // Standard output is one JSON object and nothing else.
  bool quiet = false;  // Only errors, and what a command exists to print.
  bool verbose = false;

  // To standard output, as it is. Throws if it cannot be written.
  void print(std::string_view bytes);

  // A line on standard output that -q and --json leave out.
  void summarise(std::string_view line);

  // A line on standard error that -q leaves out.
  void note(std::string_view line);

  void warn(std::string_view text);
  void error(std::string_view cause, std::string_view fix = {});

  // Whole lines from the compiler, with "error" and "warning" in colour.
  void show_diagnostic(std::string_view lines);

  // On a terminal, a last line that other messages leave in place. Empty text removes it.
  bool has_status_line() const;
  void set_status_line(std::string text);

 private:
  void write_message(std::string_view text);

  std::mutex mutex_;
  std::string status_line_;
};

// Says on a terminal what is going on, for as long as it lives.
class StatusLine {
 public:
  explicit StatusLine(Console& console) : console_(console) {}
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(const std::string& text) const {
    if (console_.has_status_line()) console_.set_status_line(text);
  }

 private:
  Console& console_;
};

}  // namespace gpukern
