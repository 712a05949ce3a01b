// A recording lists what applications asked to have compiled, as JSON Lines. This file turns records into lines, and
// reads them back. docs/run.md describes the fields.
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

// One compile that an application asked for, and the toolchain that answered it.
struct Record {
  std::variant<nvrtc::Call, Action> asked;  // A Call was made of NVRTC itself, and an Action of gpukern's library.
  std::string toolchain_version;
  Digest toolchain;
};

// Returns the record as one line, with its line feed. Records with the same `id` stand for one compile, wherever their
// folders lay. Throws an input error if the record is too large, or has an option that no reader would accept.
std::string line_of(const Record& record, const Digest& id);

// Returns a digest of the line's id and one of all its other fields, however the line is laid out. A line that shares
// either digest with another adds nothing. Throws an input error if an edit has left the line invalid as a record.
std::pair<Digest, Digest> marks_of(std::string_view line);

// Returns this machine's path for one that a recording names.
using PathMap = std::function<std::string(std::string_view)>;

// Returns the records in a recording. Throws an input error for a damaged line, but only warns of a last line that a
// crash cut short.
std::vector<Record> read_recording(const std::string& path, const PathMap& mapped,
                                   const std::function<void(const std::string&)>& warn);

// Reads a recording in the same way, but leaves the paths as they were recorded and gives no warning.
std::vector<Record> read_recording(const std::string& path);

}  // namespace gpukern
