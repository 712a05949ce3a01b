// An action has one list of include folders. A mark among its options says that one of them was not given by a plain
// -I. It is followed by the folder's label (see Roots). Only gpukern reads marks, but as options they enter the key and
// every recording.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace gpukern {

constexpr std::string_view kSystemFolderOption = "--system-include=";
constexpr std::string_view kLastFolderOption = "--idirafter=";
constexpr std::string_view kQuoteFolderOption = "--iquote=";
constexpr std::string_view kPathFolderOption = "--cpath=";
constexpr std::string_view kSystemPathFolderOption = "--cplus-include-path=";

struct FolderMark {
  std::string_view option;
  std::string_view spelling;  // This is the host compiler's option for such a folder, or its variable.
};

constexpr auto kFolderMarks = std::to_array<FolderMark>({
    {kSystemFolderOption, "-isystem"},
    {kLastFolderOption, "-idirafter"},
    {kQuoteFolderOption, "-iquote"},
    {kPathFolderOption, "CPATH"},
    {kSystemPathFolderOption, "CPLUS_INCLUDE_PATH"},
});

// Returns the mark with which `option` starts, or null.
inline const FolderMark* folder_mark_in(std::string_view option) {
  const auto* const mark =
      std::ranges::find_if(kFolderMarks, [&](const FolderMark& one) { return option.starts_with(one.option); });
  return mark != kFolderMarks.end() ? mark : nullptr;
}

}  // namespace gpukern
