#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "engine/result.h"
#include "engine/warnings.h"
#include "spec/recording.h"
#include "util/descriptor.h"

namespace gpukern {

constexpr const char* kRecordVariable = "GPUKERN_RECORD";

// Appends to a recording what it does not yet hold. Any number of threads and processes may do so at once. What cannot
// be written costs a warning, and fails no compile.
class RecordingFile {
 public:
  RecordingFile(std::string path, Warnings& warnings) : path_(std::move(path)), warnings_(warnings) {}

  // The one that GPUKERN_RECORD names; null if it is not set.
  static std::unique_ptr<RecordingFile> from_environment(Warnings& warnings);

  // Creates it if need be. Throws an input error if it cannot be written, or holds something else.
  void check();

  // `result` has an image.
  void add(const Request& request, const Result& result);
  void add(Call call, Exposure exposure, const Result& result);

 private:
  void add(const Record& record, const Result& result);
  void append(const std::string& line);
  void catch_up(const Descriptor& file);
  Error unwritable() const;

  std::string path_;
  Warnings& warnings_;
  std::mutex mutex_;
  std::set<Digest> marks_;  // Of the lines before `known_bytes_`.
  off_t known_bytes_ = 0;
};

}  // namespace gpukern
