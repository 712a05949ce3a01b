// The layout that docs/architecture.md describes.
#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>

#include "base/files.h"
#include "base/strings.h"
#include "base/units.h"

namespace gpukern {
namespace {

std::string text_of(const std::filesystem::path& path) { return try_read_file(path, kMebibyte).value(); }

// Returns the text of each file in src, by its path from there.
std::map<std::string, std::string> sources() {
  const std::filesystem::path src = GPUKERN_SOURCE_DIR "/src";
  std::map<std::string, std::string> texts;
  for (const auto& file : std::filesystem::recursive_directory_iterator(src)) {
    if (file.is_regular_file()) texts[file.path().lexically_relative(src)] = text_of(file.path());
  }
  return texts;
}

// Reads the page's own table, whose lines are as in "| 4 | `backend` | ... |".
std::map<std::string, std::int64_t> rows_of_folders() {
  std::map<std::string, std::int64_t> rows;
  const std::string page = text_of(GPUKERN_SOURCE_DIR "/docs/architecture.md");
  for (const std::string_view line : lines_of(page)) {
    const std::vector<std::string_view> cells = split(line, "|");
    const auto row = cells.size() > 3 ? parse_integer(trim(cells[1])) : std::nullopt;
    if (!row) continue;
    const std::vector<std::string_view> pieces = split(cells[2], "`");
    for (std::size_t i = 1; i < pieces.size(); i += 2) rows[std::string(pieces[i]) + "/"] = *row;
  }
  return rows;
}

}  // namespace

TEST_CASE("a folder of src includes only from itself and from lower rows") {
  const std::map<std::string, std::int64_t> rows = rows_of_folders();
  // The deepest folder of the table that holds the path is the last one in sorted order.
  const auto place_of = [&](std::string_view path) {
    const auto place =
        std::find_if(rows.rbegin(), rows.rend(), [&](const auto& folder) { return path.starts_with(folder.first); });
    REQUIRE_MESSAGE(place != rows.rend(), "the table has no row for ", path);
    return *place;
  };

  int includes = 0;
  for (const auto& source : sources()) {
    const auto own = place_of(source.first);
    for (std::string_view line : lines_of(source.second)) {
      if (!consume_prefix(line, "#include \"")) continue;
      const auto included = place_of(line);
      CHECK_MESSAGE((included == own || included.second < own.second), source.first, " includes ", line);
      ++includes;
    }
  }
  CHECK(includes > 100);
}

TEST_CASE("the engine, the cache and the workers' pool name no vendor, and none of its tools or outputs") {
  int files = 0;
  for (const auto& source : sources()) {
    const std::string& path = source.first;
    if (!path.starts_with("engine/") && !path.starts_with("cache/") && !path.starts_with("exec/")) continue;
    const std::string text = lower_case(source.second);
    for (const char* name : {"nvidia", "cuda", "nvrtc", "nvcc", "nvvm", "jitlink", "fatbin", "ptx", "cubin", "lto_",
                             "lto ir", "amd", "rocm", "hiprtc", "hipcc", "comgr", "hsaco", "code_object", "gfx"})
      CHECK_MESSAGE(!contains(text, name), path, " names ", std::string(name));
    ++files;
  }
  CHECK(files > 30);
}

}  // namespace gpukern
