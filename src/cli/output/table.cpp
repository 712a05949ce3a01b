#include "cli/output/table.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <utility>

#include "base/strings.h"

namespace gpukern {
namespace {

constexpr std::string_view kSeparator("\0", 1);

constexpr std::size_t kMostParamsInFull = 6;

// Removes from `params` the values that `others` has too, or else those that it lacks.
void remove_values(Params& params, const Params& others, bool if_shared) {
  const std::set<std::pair<std::string_view, std::string_view>> known(others.begin(), others.end());
  std::erase_if(params, [&](const auto& value) { return known.contains(value) == if_shared; });
}

}  // namespace

void Table::add(const Row& row) {
  std::string& cells = rows_.emplace_back();
  widths_.resize(std::max({widths_.size(), row.size(), std::size_t{1}}));
  for (std::size_t i = 0; i < row.size(); ++i) {
    widths_[i] = std::max(widths_[i], count_characters(row[i]));
    cells.append(i > 0 ? kSeparator : "").append(replace_all(row[i], kSeparator, " "));
  }
}

std::string Table::text(std::string_view indent) const {
  std::string text;
  for (const std::string& cells : rows_) {
    const std::vector<std::string_view> row = split(cells, kSeparator);
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths_[i] - count_characters(row[i]), ' ');
      line += alignment_[std::min(i, alignment_.size() - 1)] == 'l' ? std::string(row[i]) + padding
                                                                    : padding + std::string(row[i]);
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

void ShortLabels::add(const std::string& name, const Params& params) {
  if (params.size() <= kMostParamsInFull) return;
  remove_values(shared_.try_emplace(name, params).first->second, params, /*if_shared=*/false);
}

std::string ShortLabels::label(const std::string& name, Params params) const {
  if (const auto shared = shared_.find(name); shared != shared_.end())
    remove_values(params, shared->second, /*if_shared=*/true);
  return variant_label(name, params);
}

std::string ShortLabels::legend() const {
  std::string lines;
  for (const auto& [name, params] : shared_) {
    if (!params.empty()) lines += "In every row: " + variant_label(name, params) + "\n";
  }
  return lines;
}

}  // namespace gpukern
