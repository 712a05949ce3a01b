// A recording: what applications asked to have compiled, as JSON Lines. docs/run.md describes the fields.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "spec/call.h"

namespace gpukern {

// What every line starts with, whatever its version.
constexpr std::string_view kRecordStart = R"({"gpukern":)";

constexpr std::uint64_t kMaxRecordingBytes = std::uint64_t{1} << 30;

struct Record {
  std::variant<Call, Request> asked;  // Of NVRTC itself, or of the library.
  std::string compiler_version;
  Digest compiler;
};

// One line, with its line feed. Records with one `id` stand for one compile, wherever their folders lay. Throws an
// input error for an option that no reader would accept.
std::string line_of(const Record& record, const Digest& id);

// Digests of a line's id and of all its other fields. A line that shares either with another adds nothing.
std::pair<Digest, Digest> marks_of(std::string_view line);

bool is_whole_line(std::string_view line);

// Each folder of the recording machine, and this machine's in its place.
using FolderMap = std::vector<std::pair<std::string, std::string>>;

// Throws an input error. A last line that is cut short is only warned of.
std::vector<Record> read_recording(const std::string& path, const FolderMap& folders,
                                   const std::function<void(const std::string&)>& warn);

}  // namespace gpukern
