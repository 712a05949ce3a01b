// A recording: what applications asked to have compiled, as JSON Lines. docs/run.md describes the fields.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tools/nvrtc/calls/call.h"

namespace gpukern {

constexpr std::uint64_t kMaxRecordingBytes = std::uint64_t{1} << 30;

// A record names this in place of a folder from which nothing was read. It is on no disk.
constexpr const char* kUnusedFolder = "/.gpukern/unused";

struct Record {
  std::variant<nvrtc::Call, Action> asked;  // Of NVRTC itself, or of the library.
  std::string toolchain_version;
  Digest compiler;
};

// One line, with its line feed. Records with one `id` stand for one compile, wherever their folders lay. Throws an
// input error for an option that no reader would accept.
std::string line_of(const Record& record, const Digest& id);

// Digests of a line's id and of all its other fields, however the line is laid out. A line that shares either with
// another adds nothing. Throws an input error if it was edited, and is no longer a record.
std::pair<Digest, Digest> marks_of(std::string_view line);

// Gives this machine's path for one that a recording names.
using PathMap = std::function<std::string(std::string_view)>;

// Throws an input error for a damaged line. One that a crash cut short is only warned of.
std::vector<Record> read_recording(const std::string& path, const PathMap& mapped,
                                   const std::function<void(const std::string&)>& warn);

// As that, with the paths as they were recorded, and with no warning.
std::vector<Record> read_recording(const std::string& path);

}  // namespace gpukern
