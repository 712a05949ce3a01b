#include "base/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/strings.h"

namespace gpukern {
namespace {

// Two neighbours that are swapped count as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> last = row;
  std::vector<std::size_t> before_last = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), last[j] + 1, row[j - 1] + 1});
      const bool are_swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (are_swapped) row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

// A word that is cut short is many edits from its whole, and may be nearer to another, as --cache is to --arch.
std::optional<std::string> meant_by(std::string_view typed, const std::vector<std::string>& choices) {
  constexpr std::size_t kShortestStart = 3;
  if (std::ranges::count(choices, typed) > 0) return std::string(typed);
  const auto whole = std::ranges::find_if(choices, [&](const auto& choice) { return choice.starts_with(typed); });
  const std::size_t letters = typed.size() - std::min(typed.find_first_not_of('-'), typed.size());
  return whole != choices.end() && letters >= kShortestStart ? *whole : nearest(typed, choices);
}

}  // namespace

std::optional<std::string> nearest(std::string_view typed, const std::vector<std::string>& choices) {
  // Nobody types a longer word, and the time to compare two grows with the square of their length.
  constexpr std::size_t longest_typed = 256;
  if (typed.size() > longest_typed) return std::nullopt;
  const std::string lowered = lower_case(typed);
  std::size_t allowed = typed.size() <= 3 ? 1 : std::max<std::size_t>(2, typed.size() / 3);
  std::optional<std::string> best;
  for (const std::string& choice : choices) {
    if (typed.size() > choice.size() + allowed || choice.size() > typed.size() + allowed) continue;
    const std::size_t distance = edit_distance(lowered, lower_case(choice));
    // Of two that are as near, swapped letters are the likelier slip.
    const bool wins_tie =
        !best || (std::ranges::is_permutation(typed, choice) && !std::ranges::is_permutation(typed, *best));
    if (distance < allowed || (distance == allowed && wins_tie)) {
      best = choice;
      allowed = distance;
    }
  }
  return best;
}

Error unknown_word(std::string_view what, const std::string& word, const std::vector<std::string>& choices,
                   const std::string& otherwise) {
  const auto meant = meant_by(split(word, "=").front(), choices);
  return {ErrorKind::input, fmt::format("unknown {} '{}'", what, word),
          meant ? fmt::format("did you mean {}?", *meant) : otherwise};
}

void refuse_unknown_names(const std::vector<std::string>& wanted, const std::vector<std::string>& names,
                          std::string_view what) {
  const std::set<std::string_view> known(names.begin(), names.end());
  for (const std::string& name : wanted) {
    if (known.contains(name)) continue;
    const auto similar = nearest(name, names);
    throw Error(ErrorKind::input, fmt::format("there is no {} called '{}'", what, name),
                similar ? fmt::format("did you mean {}?", *similar) : "choose from " + join(names, ", "));
  }
}

}  // namespace gpukern
