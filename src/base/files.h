#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"

namespace gpukern {

bool is_folder(const std::string& path);
bool is_regular_file(const std::string& path);
bool path_exists(const std::string& path);

// Throws an input error if both name one file.
void refuse_to_overwrite(const std::string& output, const std::string& input);

// The content of a regular file of at most `limit` bytes; nothing for any other path. Never blocks on a FIFO.
std::optional<std::string> try_read_file(const std::string& path, std::uint64_t limit);

// Reads a file that the user named: a regular or embedded file, or "-" for standard input. `role` says in an error
// what it is, as in "source" or "manifest".
std::string read_input(const std::string& path, std::string_view role, std::uint64_t limit);

// The first step of that, for a regular file. Sets `size`.
Descriptor open_named_input(const std::string& path, std::string_view role, std::uint64_t limit, std::uint64_t& size);

Error too_large(std::string_view what, std::string_view role, std::uint64_t limit);

// Replaces `path` in one step, so that no reader sees a part of `bytes`. Makes missing folders. Fails as `blame`.
void replace_file(const std::string& path, std::string_view bytes, ErrorKind blame);

// Writes a file that the user named: through links, in place if it is a device or a pipe, and otherwise in one step.
// A file that is replaced keeps its permissions, and its owner and group as far as this user may give them.
void write_output(const std::string& path, std::string_view bytes);

void make_folders(const std::string& path, ErrorKind blame);

}  // namespace gpukern
