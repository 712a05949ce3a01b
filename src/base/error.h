// How gpukern reports a failure: with a kind, a cause and a fix.
#pragma once

#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace gpukern {

// Says whose fault a failure is. The values are the exit codes of the `gpukern` command.
enum class ErrorKind {
  kernel = 1,   // A kernel failed to compile, broke its budget or gave a wrong answer.
  input = 2,    // The command line or an input is wrong, or past a limit.
  machine = 3,  // The machine lacks NVRTC, an architecture, a GPU or a writable cache.
  miss = 4,     // The result is not cached, and compiling is forbidden.
};

// The project's one exception. The cause and the fix are each a phrase in lower case with no full stop.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& cause, std::string fix = {})
      : std::runtime_error(cause), kind_(kind), fix_(std::move(fix)) {}

  ErrorKind kind() const { return kind_; }
  std::string cause() const { return what(); }
  const std::string& fix() const { return fix_; }
  std::string cause_and_fix() const {
    const bool has_lines = cause().find('\n') != std::string::npos;
    return fix_.empty() ? cause() : cause() + (has_lines ? "\n" : "; ") + fix_;
  }

 private:
  ErrorKind kind_;
  std::string fix_;
};

// An Error as a plain value, which can be stored or sent to another process.
struct Failure {
  ErrorKind kind = ErrorKind::kernel;
  std::string cause;  // This is empty if the tool's log says it all.
  std::string fix;

  static Failure of(const Error& error) { return {error.kind(), error.cause(), error.fix()}; }
  Error error() const { return {kind, cause, fix}; }

  static auto fields(auto& self) { return std::tie(self.kind, self.cause, self.fix); }
};

}  // namespace gpukern
