#include "worker/clock_use.h"

#include <array>

#include "util/paths.h"
#include "util/strings.h"
#include "worker/traces.h"

namespace gpukern {
namespace {

constexpr std::array<std::string_view, 3> kClockMacros{"__TIME__", "__DATE__", "__TIMESTAMP__"};

// Catches a macro whose name was pasted together. `clock` reads "Fri Dec 25 12:07:47 2026".
bool holds_clock_text(const std::string& ptx, const std::string& clock) {
  return contains(ptx, as_byte_list(clock.substr(11, 8))) ||
         contains(ptx, as_byte_list(clock.substr(4, 7) + clock.substr(20, 4)));
}

}  // namespace

std::string find_clock_use(const Job& job, const Observer& observer, const std::string& ptx) {
  std::string use;
  const auto scan = [&](std::string_view text, const std::string& place) {
    const std::string_view macro = use.empty() ? first_in_code(text, kClockMacros) : "";
    if (!macro.empty()) use = place + " uses " + std::string(macro);
  };
  scan(job.request.source, job.request.program_name);
  for (const Header& header : job.request.headers) scan(header.text, header.name);
  for (const std::string& option : job.request.options) scan(option, "an option");
  for (const std::string& name : job.request.name_expressions) scan(name, "a name expression");
  for (const auto& [path, answer] : observer.recorder().answers()) scan(answer.text, file_name_of(path));
  if (use.empty() && holds_clock_text(ptx, observer.clock)) use = "the code holds the date or time of the compile";
  return use;
}

}  // namespace gpukern
