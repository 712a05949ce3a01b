// Keeps the reading of a recording within bounds: the file is never held whole, and a line is measured before it is
// parsed, since the parser holds several copies of each text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace gpukern {

// Throws an input error if the line is too long, or if its texts together pass the limit for one program.
void refuse_oversized_record(std::string_view line);

// Reads a recording of at most `limit` bytes, and gives it to `visit` in pieces, each with the number of lines before
// it. Every piece ends in a line feed, but for the last, which is what follows the last line feed. Throws an input
// error if the file cannot be read, or if it or one of its lines is too large.
void read_in_whole_lines(const std::string& path, std::uint64_t limit,
                         const std::function<void(std::string_view piece, std::size_t lines_before)>& visit);

}  // namespace gpukern
