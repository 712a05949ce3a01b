#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "engine/result.h"

namespace gpukern {

// The files that a command read, for Make and Ninja.
class Depfile {
 public:
  // With an empty path it does nothing.
  Depfile(std::string path, const std::vector<std::string>& inputs)
      : path_(std::move(path)), files_(inputs.begin(), inputs.end()) {}

  // Safe to call from many threads.
  void add(const Result& result);

  // With no targets, the depfile is its own. Throws an input error.
  void write(std::vector<std::string> targets) const;

 private:
  std::string path_;
  std::mutex mutex_;
  std::set<std::string> files_;
};

}  // namespace gpukern
