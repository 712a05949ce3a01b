#pragma once

#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backend/result.h"

namespace gpukern::ops {

// Throws an input error if the depfile at `path` would replace one of `outputs`, which the error calls `what`,
// or could not name one of them. Call it before writing any: a build tool trusts an output that has no depfile.
void refuse_depfile_among(const std::string& path, const std::vector<std::string>& outputs, const char* what);

// The files that a command read, for Make and Ninja. One whose path they would misread is named by a symbolic link, in
// a folder beside the depfile that has its name and ".links".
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

}  // namespace gpukern::ops
