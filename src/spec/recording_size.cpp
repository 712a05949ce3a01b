#include "spec/recording_size.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/files.h"
#include "util/source_text.h"
#include "util/text_total.h"

namespace gpukern {
namespace {

// Escapes and hexadecimal make a text up to twice as long.
constexpr std::uint64_t kMaxLineBytes = 160 * kMebibyte;

Error line_too_long(std::string_view what) { return too_large(what, "recording's line", kMaxLineBytes); }

// Takes a JSON string, which starts after its opening quote, off `rest`. Returns its size with each escape as one byte.
std::uint64_t take_string(std::string_view& rest) {
  std::uint64_t size = 0;
  std::size_t end = 0;
  for (; end < rest.size() && rest[end] != '"'; ++size) {
    if (rest[end++] == '\\') end += rest.substr(end).starts_with('u') ? 5 : 1;
  }
  rest.remove_prefix(std::min(end + 1, rest.size()));
  return size;
}

}  // namespace

void refuse_oversized_record(std::string_view line) {
  if (line.size() <= kMaxSourceBytes) return;
  if (line.size() > kMaxLineBytes) throw line_too_long("the line");
  TextTotal total;
  bool is_hex = false;
  for (std::size_t quote = 0; (quote = line.find('"')) != std::string_view::npos;) {
    line.remove_prefix(quote + 1);
    const bool next_is_hex = line.starts_with("hex\"");
    total.add(take_string(line) / (is_hex ? 2 : 1), "the record");
    is_hex = next_is_hex;
  }
}

void read_in_whole_lines(const std::string& path, std::uint64_t limit,
                         const std::function<void(std::string_view, std::size_t)>& visit) {
  std::uint64_t size = 0;
  const Descriptor file = open_named_input(path, "recording", limit, size);
  std::string pending;
  std::size_t lines = 0;
  while (true) {
    const auto more = file.read_all(kMebibyte, size);
    if (!more) throw Error(ErrorKind::input, fmt::format("cannot read {}: {}", path, last_system_error()));
    if (more->empty()) break;
    const std::size_t whole = more->rfind('\n') + 1;
    if (whole > 0) {
      visit(pending.append(*more, 0, whole), lines);
      lines += std::ranges::count(*more, '\n');
      pending.clear();
    }
    pending.append(*more, whole);
    if (pending.size() > kMaxLineBytes) throw line_too_long(fmt::format("{}:{}: the line", path, lines + 1));
  }
  visit(pending, lines);
}

}  // namespace gpukern
