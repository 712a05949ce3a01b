#include "worker/clock_use.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "util/lexer.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

constexpr std::array<std::string_view, 3> kClockMacros{"__TIME__", "__DATE__", "__TIMESTAMP__"};

// The first clock macro that stands in code. Megabytes of toolkit headers come through here, so the few that mention
// one are picked out before any is read as tokens.
std::string_view clock_macro_in(std::string_view text) {
  const auto is_mentioned = [&](std::string_view macro) {
    return memmem(text.data(), text.size(), macro.data(), macro.size()) != nullptr;
  };
  if (std::ranges::none_of(kClockMacros, is_mentioned)) return {};
  Lexer lexer(text);
  while (const auto token = lexer.next()) {
    if (std::ranges::count(kClockMacros, token->text) > 0) return token->text;
  }
  return {};
}

// A string as it stands in a PTX initialiser: "49, 50, 58".
std::string as_byte_list(std::string_view text) {
  std::vector<std::string> bytes;
  for (const char character : text) bytes.push_back(std::to_string(character));
  return join(bytes, ", ");
}

// Catches a macro whose name was pasted together. `clock` reads "Fri Dec 25 12:07:47 2026".
bool holds_clock_text(const std::string& ptx, const std::string& clock) {
  if (clock.size() < 24) return false;
  return contains(ptx, as_byte_list(clock.substr(11, 8))) ||
         contains(ptx, as_byte_list(clock.substr(4, 7) + clock.substr(20, 4)));
}

}  // namespace

std::string find_clock_use(const Job& job, const Observer& observer, const std::string& ptx) {
  std::string use;
  const auto scan = [&](std::string_view text, const std::string& place) {
    const std::string_view macro = use.empty() ? clock_macro_in(text) : "";
    if (!macro.empty()) use = place + " uses " + std::string(macro);
  };
  scan(job.request.source, job.request.program_name);
  for (const Header& header : job.request.headers) scan(header.text, header.name);
  for (const std::string& option : job.request.options) scan(option, "an option");
  for (const std::string& name : job.request.name_expressions) scan(name, "a name expression");
  for (const auto& [path, answer] : observer.recorder().answers()) scan(answer.text, file_name_of(path));
  if (use.empty() && holds_clock_text(ptx, observer.clock())) use = "the code holds the date or time of the compile";
  return use;
}

}  // namespace gpukern
