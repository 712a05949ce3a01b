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

// What one run on the GPU gave.
struct Screening {
  std::optional<double> time_us;
  std::optional<Failure> failure;
  bool is_wrong = false;

  static auto fields(auto& self) { return std::tie(self.time_us, self.failure, self.is_wrong); }
};

// The screenings of a command that has not come to its end, so that it need not repeat them when it is run again.
//
//   file   = record*
//   record = frame(digest(payload) payload), as in base/messages.h and base/codec.h
//   payload = digest(the code and its launch) Screening
class TrialLog {
 public:
  // With an empty path, or one that cannot be written, nothing is kept. What follows a damaged record is dropped.
  TrialLog(std::string path, bool resumes, Warnings& warnings);

  std::optional<Screening> find(const Digest& trial) const;
  void add(const Digest& trial, const Screening& screening);

  void remove();

 private:
  std::string path_;
  Descriptor file_;
  std::map<Digest, Screening> earlier_;
};

}  // namespace gpukern
