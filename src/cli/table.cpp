#include "cli/table.h"

#include <algorithm>

#include "util/strings.h"

namespace gpukern {

namespace {

constexpr std::string_view kSeparator("\0", 1);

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

}  // namespace gpukern
