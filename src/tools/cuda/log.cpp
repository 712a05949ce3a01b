#include "tools/cuda/log.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace gpukern {
namespace {

LogMessage message_starting_with(std::string_view line) {
  for (std::size_t close = line.find("): "); close != std::string_view::npos; close = line.find("): ", close + 1)) {
    const std::size_t open = line.rfind('(', close);
    if (open == std::string_view::npos || open == 0) continue;
    if (const auto number = parse_integer(line.substr(open + 1, close - open - 1))) {
      return {{line}, {{line.substr(0, open), static_cast<std::uint32_t>(*number)}}, line.substr(close + 3)};
    }
  }
  return {{line}, std::nullopt, line};
}

bool is_pointer(std::string_view line) {
  return line.ends_with('^') &&
         std::ranges::all_of(line.substr(0, line.size() - 1), [](char blank) { return blank == ' ' || blank == '\t'; });
}

// The compiler counts `column` in bytes.
std::string quotation_around(std::string_view line, std::size_t column) {
  constexpr std::size_t reach = 60;
  const std::size_t start = column <= reach ? 0 : std::min(line.find_first_of(" ,;()", column - reach), column);
  const std::string before = (start > 0 ? "  ..." : "") + replace_all(line.substr(start, column - start), "\t", " ");
  const std::string after = utf8_prefix(line.substr(column, 2 * reach), reach);
  return fmt::format("{}{}{}\n{}^", before, after, column + reach < line.size() ? "..." : "",
                     std::string(before.size(), ' '));
}

}  // namespace

bool LogMessage::is_error() const {
  return statement.starts_with("error") || statement.starts_with("catastrophic error") ||
         statement.starts_with("fatal error");
}

bool LogMessage::is_quotation(std::size_t index) const {
  return index > 0 && index + 1 < lines.size() && is_pointer(lines[index + 1]);
}

std::string_view LogMessage::quoted() const { return is_quotation(1) ? lines[1] : std::string_view(); }

std::string_view LogMessage::pointed_at() const {
  return is_quotation(1) ? lines[1].substr(std::min(lines[2].size() - 1, lines[1].size())) : std::string_view();
}

std::vector<LogMessage> messages_of(std::string_view log) {
  std::vector<LogMessage> messages;
  for (const std::string_view line : lines_of(log)) {
    const bool continues = line.empty() || line.starts_with(' ') || line.starts_with('\t');
    if (continues && !messages.empty()) {
      messages.back().lines.push_back(line);
    } else if (!line.empty()) {
      messages.push_back(message_starting_with(line));
    }
  }
  return messages;
}

std::string with_short_quotations(std::string_view log) {
  const std::vector<std::string_view> lines = split(log, "\n");
  std::string text;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i > 0) text += '\n';
    if (lines[i].size() > kLongestQuotedLine && i + 1 < lines.size() && is_pointer(lines[i + 1])) {
      text += quotation_around(lines[i], std::min(lines[i + 1].size() - 1, lines[i].size()));
      ++i;
    } else {
      text += lines[i];
    }
  }
  return text;
}

}  // namespace gpukern
