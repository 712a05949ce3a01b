// The file in which `tune` keeps its choices. docs/tune.md describes it, and tests/golden pins it.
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

// In one spelling for all that mean the same, as f32 and float or 0x10 and 16 do.
std::string plain_spelling(const std::string& value);
Params plain_spelling(Params values);

struct StoredChoice {
  // A file has one choice for each of these four together.
  std::string kernel;
  Params problem;  // Sorted by name.
  std::string device;
  std::uint64_t size = 0;

  Params values;  // Of the tuned parameters.
  // Those of them, and of the problem, that only a command line offered, each with a digest of how the manifest
  // declared it then.
  std::map<std::string, Digest> unlisted;
  double time_us = 0;
  std::optional<double> default_time_us;

  // What was measured.
  Arch arch;
  Digest program;
  std::map<std::string, std::optional<Digest>> headers;  // By portable path; nothing for one that must not exist.

  bool is_for_the_same_work(const StoredChoice& other) const {
    return kernel == other.kernel && device == other.device && plain_spelling(problem) == plain_spelling(other.problem);
  }

  // "k[T=float] at size 100 on Example GPU".
  std::string label() const;
};

// Throws an input error with the place of the mistake.
std::vector<StoredChoice> read_tuning_file(const std::string& path);

std::string tuning_file_text(std::vector<StoredChoice> choices);

// Throws as update_tuning_file would, but makes no file.
void check_tuning_file_can_be_updated(const std::string& path);

// Reads the file, if there is one, and replaces it in one step. Others who update it wait meanwhile.
void update_tuning_file(const std::string& path, const std::function<void(std::vector<StoredChoice>&)>& change);

}  // namespace gpukern
