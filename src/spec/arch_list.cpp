#include "spec/arch_list.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/error.h"
#include "util/strings.h"

namespace gpukern {
namespace {

bool consume_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::optional<Arch> parse_end(std::string_view text, std::optional<Output>& output) {
  if (consume_prefix(text, "compute")) {
    output = output.value_or(Output::ptx);
    consume_prefix(text, "_");
  } else if (consume_prefix(text, "sm")) {
    output = Output::cubin;
    consume_prefix(text, "_");
  }
  return Arch::parse(text);
}

std::optional<ArchItem> parse_item(std::string_view text) {
  if (text == "all") return ArchItem{ArchItem::Kind::all};
  if (text == "all-major") return ArchItem{ArchItem::Kind::all_major};
  if (text == "native") return ArchItem{ArchItem::Kind::native};

  const bool with_ptx = consume_suffix(text, "+ptx");
  std::optional<Output> by_suffix;
  if (consume_suffix(text, "-real")) {
    by_suffix = Output::cubin;
  } else if (consume_suffix(text, "-virtual")) {
    by_suffix = Output::ptx;
  }
  const std::vector<std::string_view> ends = split(text, "-");
  std::optional<Output> output = by_suffix;
  const auto first = parse_end(ends.front(), output);
  const auto last = parse_end(ends.back(), output);
  if (!first || !last || ends.size() > 2 || (by_suffix && !Arch::parse(ends.front()))) return std::nullopt;
  if (ends.size() == 1) return ArchItem{ArchItem::Kind::one, *first, *last, output, with_ptx};
  if (first->suffix != 0 || last->suffix != 0 || *last < *first) return std::nullopt;
  return ArchItem{ArchItem::Kind::range, *first, *last, output, with_ptx};
}

// "70 - 90" is one item.
std::string close_up_ranges(std::string_view text) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text, "-")) pieces.emplace_back(trim(piece));
  return join(pieces, "-");
}

}  // namespace

bool ArchItem::covers(Arch arch) const {
  switch (kind) {
    case Kind::one:
    case Kind::range:
      return arch.number >= first.number && arch.number <= last.number &&
             (first.suffix == 0 || first.suffix == arch.suffix);
    case Kind::all_major:
      return arch.number >= kOldestOfAll && arch.number % 10 == 0;
    case Kind::all:
    case Kind::native:
      break;
  }
  return true;
}

std::optional<Arch> ArchItem::ptx_among(const std::set<Arch>& archs) const {
  // For all, nvcc takes the first of the newest major architecture.
  const auto found =
      std::find_if(archs.rbegin(), archs.rend(), [&](Arch arch) { return kind != Kind::all || arch.number % 10 == 0; });
  return with_ptx && found != archs.rend() ? std::optional(*found) : std::nullopt;
}

ArchList parse_arch_list(std::string_view text, std::string_view place) {
  constexpr const char* forms = "write it as sm_80, compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native";
  ArchList list;
  const std::string words = close_up_ranges(text);
  // To CMake, an architecture with neither suffix is both real and virtual.
  const bool is_cmakes = contains(lower_case(words), "-real") || contains(lower_case(words), "-virtual");
  for (const std::string_view word : split(words, ",; \t\r\n")) {
    if (word.empty()) continue;
    auto item = parse_item(lower_case(word));
    if (!item) {
      throw Error(ErrorKind::input, fmt::format("{}: unknown architecture '{}'", place, word),
                  word.starts_with("lto_") ? "for LTO IR, write it as compute_80 and add --emit ltoir" : forms);
    }
    if (is_cmakes && !item->output) item->with_ptx = true;
    list.push_back(*item);
  }
  if (list.empty()) throw Error(ErrorKind::input, fmt::format("{}: no architecture is named", place), forms);
  return list;
}

bool covers(const ArchList& list, Arch arch) {
  return std::ranges::any_of(list, [&](const ArchItem& item) { return item.covers(arch); });
}

}  // namespace gpukern
