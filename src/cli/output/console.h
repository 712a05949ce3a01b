#pragma once

#include <mutex>
#include <string>
#include <string_view>

namespace gpukern {

// All that a command prints goes through this: results to standard output, and all else to standard error. It is safe
// to call from many threads.
class Console {
 public:
  bool json = false;   // Standard output is one JSON object and nothing else.
  bool quiet = false;  // Only errors are shown, and what a command exists to print.
  bool verbose = false;

  // Writes the bytes to standard output as they are. Throws if they cannot be written.
  void print(std::string_view bytes);

  // Writes a line to standard output, unless -q or --json was given.
  void summarise(std::string_view line);

  // These write to standard error. With -q, only error() does.
  void note(std::string_view line);

  void warn(std::string_view text);
  void error(std::string_view cause, std::string_view fix = {});

  // Writes whole lines from the compiler to standard error, with "error" and "warning" in colour.
  void show_diagnostic(std::string_view lines);

  // The status line is a last line that other messages leave in place. There is one only on a terminal, and not with
  // -q. An empty text removes it.
  bool has_status_line() const;
  void set_status_line(std::string text);

 private:
  void write_message(std::string_view text);

  std::mutex mutex_;
  std::string status_line_;
};

// Shows what is going on in the console's status line, if it has one, and removes that when it is destroyed.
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
