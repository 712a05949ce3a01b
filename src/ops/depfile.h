// Writes the file of --depfile.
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

// Gathers the files that a command read, and writes them as a rule for Make and Ninja. A file whose path they would
// misread is named by a symbolic link. The links lie in a folder with the depfile's name and ".links" after it.
class Depfile {
 public:
  // If `path` is empty, the other functions do nothing.
  Depfile(std::string path, const std::vector<std::string>& inputs)
      : path_(std::move(path)), files_(inputs.begin(), inputs.end()) {}

  // Adds the result's sources and headers. It is safe to call from many threads.
  void add(const Result& result);

  // Writes the rule that makes `targets`. If there are none, the rule is for the depfile itself. Throws an input error
  // if a file cannot be named or written.
  void write(std::vector<std::string> targets) const;

 private:
  std::string path_;
  std::mutex mutex_;
  std::set<std::string> files_;
};

}  // namespace gpukern::ops
