#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace gpukern {

// A helper program with a socket as its standard input. It starts with no environment, no other descriptors and
// default signal handling, in a process group of its own, so that Ctrl-C reaches only its owner.
class ChildProcess {
 public:
  // Throws a machine error.
  explicit ChildProcess(const std::vector<std::string>& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(); }

  const Descriptor& socket() const { return socket_; }
  const Descriptor& output() const { return output_; }

  // For a helper that forks and lets its child do the work: waits for it to end, and watches that child instead. This
  // process cannot kill the child or learn its status, so the child must end when its socket is shut.
  void follow(pid_t successor);

  // False if the program has closed our descriptors, as a daemon closes all. Their numbers are then left to it.
  bool keeps_descriptors();

  // 0 once it has ended.
  std::uint64_t resident_bytes() const;

  // Kills it unless it has ended, and returns its status as waitpid does.
  int stop();

  // The last line that it printed.
  std::string last_words() const;

 private:
  pid_t id_ = -1;
  pid_t successor_ = -1;
  int status_ = 0;
  Descriptor socket_;
  Descriptor output_;
  std::uint64_t socket_inode_ = 0;
  std::uint64_t output_inode_ = 0;
};

// `command` as exec takes it: pointers into its words, then a null one.
std::vector<char*> argv_of(const std::vector<std::string>& command);

// Where a file of gpukern's own lies: in the folder `gpukern` beside the library, which for the tool is ../lib/gpukern.
std::string path_of_part(const std::string& name);

}  // namespace gpukern
