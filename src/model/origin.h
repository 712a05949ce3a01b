#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "util/digest.h"

namespace gpukern {

// Each parameter of a variant with its value, in the order of their declaration.
using Params = std::vector<std::pair<std::string, std::string>>;

// A source or in-memory header of a request.
struct OriginFile {
  std::string name;  // As the compiler calls it.
  std::string path;  // As the user would.
  Digest unfilled;
  std::string filled;
  std::vector<std::uint32_t> added_lines;  // The lines of `filled` that began inside a value, ascending.

  // The line of the user's file from which a line of the filled text came. Both count from 1.
  std::uint32_t original_line(std::uint32_t filled_line) const;
};

// Ceilings for each kernel of a program.
struct Budget {
  std::optional<std::uint32_t> registers;
  std::optional<std::uint32_t> spill_bytes;
  std::optional<std::uint32_t> shared_bytes;
  std::optional<std::uint32_t> stack_bytes;

  bool operator==(const Budget&) const = default;
};

// How a request came to be, for speaking about it to the user. None of this reaches the compiler or the key.
struct Origin {
  std::string name;
  Params params;
  std::vector<OriginFile> files;
  Budget budget;

  // Of the files that have one.
  std::vector<std::string> paths() const;
};

// "buckets[W=4, THREADS=512]" on one line, with long values cut short.
std::string variant_label(const std::string& name, const Params& params);

// Returns a value as a label shows it: valid UTF-8, on one line. Of a long value it keeps the two ends and adds a
// digest of the whole, so that different values do not look alike.
std::string abbreviated(const std::string& value);

}  // namespace gpukern
