#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "tools/nvcc/installation.h"

namespace gpukern::nvcc {

// A temporary folder in which programs run. It is removed with this object.
class Workspace {
 public:
  // The programs know it by this name, which is the same for every run and needs no quoting.
  static constexpr std::string_view kOwnName = "/proc/self/cwd";

  struct Finished {
    bool has_succeeded = false;
    std::string output;  // This is its standard output and its standard error.
  };

  // While a program runs, `serve` is called whenever the descriptor can be read.
  struct Service {
    int descriptor = -1;
    std::function<void()> serve;
  };

  // Throws a machine error if the folder cannot be made.
  explicit Workspace(const Setup& setup);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { remove(); }

  // Returns a short path of the file, which holds for any process and has no blank or colon in it.
  std::string path_of(std::string_view name) const;

  // Writes a file whose time of modification is `age` seconds before a fixed one, and returns its path. Throws a
  // machine error if it cannot.
  std::string write(std::string_view name, std::string_view content, int age = 0) const;

  // Returns the variable that puts libgpukern-nvcc.so into a program. Throws a machine error if that is missing.
  std::string preload_variable() const;

  // Runs a program, and waits for it. Its environment is `variables`, and what it needs in order to start. Throws a
  // machine error if it cannot be started.
  Finished run(const std::vector<std::string>& command, std::vector<std::string> variables,
               const Service& service) const;
  Finished run(const std::vector<std::string>& command, std::vector<std::string> variables) const {
    return run(command, std::move(variables), Service());
  }

  // Returns the PATH that the programs have.
  std::string search_path() const;

  // Any thread may call this.
  void remove() const;

 private:
  const Setup& setup_;
  std::string folder_;
  Descriptor descriptor_;
  std::string short_name_;
};

}  // namespace gpukern::nvcc
