// Reads and writes whole files, with limits on their size and with errors that the user can act on.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"

namespace gpukern {

// These three follow links.
bool is_folder(const std::string& path);
bool is_regular_file(const std::string& path);
bool path_exists(const std::string& path);

// Throws an input error if `output` and `input` name the same file.
void refuse_to_overwrite(const std::string& output, const std::string& input);

// Returns the content of a regular file of at most `limit` bytes. Returns nothing for any other path, or if the file
// cannot be read. It never blocks on a FIFO.
std::optional<std::string> try_read_file(const std::string& path, std::uint64_t limit);

// Reads a file that the user named: a regular or embedded file, or "-" for standard input. Throws an input error if it
// cannot be read or is larger than `limit`. The error calls the file by its `role`, such as "source" or "manifest".
std::string read_input(const std::string& path, std::string_view role, std::uint64_t limit);

// Opens a regular file that the user named, and sets `size` to its size. Throws as read_input does.
Descriptor open_named_input(const std::string& path, std::string_view role, std::uint64_t limit, std::uint64_t& size);

// Returns the input error that says that `what` is larger than the limit for a `role`.
Error too_large(std::string_view what, std::string_view role, std::uint64_t limit);

// Replaces `path` in one step, so that no reader sees a part of `bytes`. It makes any missing folders. Throws an error
// of the kind `blame` if it fails.
void replace_file(const std::string& path, std::string_view bytes, ErrorKind blame);

// Writes a file that the user named: through links, in place if it is a device or a pipe, and otherwise in one step. A
// file that is replaced keeps its permissions, and its owner and group as far as this user may give them. Throws an
// input error if it fails.
void write_output(const std::string& path, std::string_view bytes);

// Makes the folder and any missing ones above it. Throws an error of the kind `blame` if it fails.
void make_folders(const std::string& path, ErrorKind blame);

// Returns a time as the nanoseconds since 1970.
std::int64_t nanoseconds(const timespec& time);

// Returns the name of a temporary file, given its 16 hexadecimal digits or a pattern for them. A trim of the cache
// removes old files with such names.
std::string temporary_name(std::string_view hex_digits);

}  // namespace gpukern
