// Reads and writes the file in which `tune` keeps its choices. docs/tune.md describes it, and tests/golden pins it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"

namespace gpukern {

// These return one spelling for all values that mean the same, as f32 and float do, or 0x10 and 16.
std::string plain_spelling(const std::string& value);
Params plain_spelling(Params values);

// The variant that `tune` found fastest for one problem, size and GPU.
struct StoredChoice {
  // A file has at most one choice for each combination of these four.
  std::string kernel;
  Params problem;  // These are the values of the parameters that were not tuned, sorted by name.
  std::string device;
  std::uint64_t size = 0;

  Params values;  // These are the chosen values of the tuned parameters.
  // These parameters of `values` and `problem` had a value that only the command line offered. Each has a digest of how
  // the manifest declared it at the time.
  std::map<std::string, Digest> unlisted;
  double time_us = 0;
  std::optional<double> default_time_us;

  // These identify the program that was measured.
  Arch arch;
  Digest program;
  // The key is a header's portable path. A path with no digest must not exist.
  std::map<std::string, std::optional<Digest>> headers;

  // Returns whether the two have the same kernel, problem and device. Their sizes may differ.
  bool is_for_the_same_work(const StoredChoice& other) const {
    return kernel == other.kernel && device == other.device && plain_spelling(problem) == plain_spelling(other.problem);
  }

  // Returns a label such as "k[T=float] at size 100 on Example GPU".
  std::string label() const;
};

// Returns the file's choices. Throws an input error if it cannot be read, or one that gives the place of a mistake.
std::vector<StoredChoice> read_tuning_file(const std::string& path);

// Returns the text of a file with these choices. It sorts them, so their order does not matter.
std::string tuning_file_text(std::vector<StoredChoice> choices);

// Throws as update_tuning_file() would. It makes the file's folder, but not the file.
void check_tuning_file_can_be_updated(const std::string& path);

// Reads the file's choices, if there is a file, lets `change` edit them, and replaces the file atomically. Others who
// update it wait meanwhile, for up to a minute.
void update_tuning_file(const std::string& path, const std::function<void(std::vector<StoredChoice>&)>& change);

}  // namespace gpukern
