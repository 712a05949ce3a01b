// The log that lets an interrupted `tune` go on where it stopped.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "base/descriptor.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/warnings.h"

namespace gpukern {

// The result of a variant's screening, which is its first, short measurement on the GPU.
struct Screening {
  std::optional<double> time_us;
  std::optional<Failure> failure;
  // It is true if the failure is a wrong answer.
  bool is_wrong = false;

  static auto fields(auto& self) { return std::tie(self.time_us, self.failure, self.is_wrong); }
};

// Keeps the screenings of an unfinished command in a file, so that it need not repeat them when it is run again.
//
//   file   = record*
//   record = frame(digest(payload) payload), as in base/messages.h and base/codec.h
//   payload = digest(the code and its launch) Screening
class TrialLog {
 public:
  // If `resumes` is set, this reads the file up to any damaged record, and otherwise it empties the file. With an empty
  // path, or one that cannot be written, nothing is kept.
  TrialLog(std::string path, bool resumes, Warnings& warnings);

  // Returns what an earlier command logged for the trial, if anything.
  std::optional<Screening> find(const Digest& trial) const;
  void add(const Digest& trial, const Screening& screening);

  // Deletes the file. Call it when the command has finished.
  void remove();

 private:
  std::string path_;
  Descriptor file_;
  std::map<Digest, Screening> earlier_;
};

}  // namespace gpukern
