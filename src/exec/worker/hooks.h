// A worker defines the C functions through which its program reaches files, variables and the date, and exports them
// (hooks.list). The loader then binds the program to them, so that the worker sees and answers every call.
#pragma once

#include <sys/stat.h>

#include <cstdio>
#include <set>
#include <string>

namespace gpukern {

// Answers the program's file calls. Its functions behave as the C functions do, and set errno.
class FileCalls {
 public:
  virtual ~FileCalls() = default;

  virtual std::FILE* open_to_read(const char* path) = 0;

  // Returns null to let the program write to the real file.
  virtual std::FILE* open_to_write(const char* path) = 0;

  virtual int status(const char* path, struct stat& status) = 0;
  virtual const std::string& working_folder() const = 0;

  // Returns what ctime() is to give, or null for the real time.
  virtual const char* time_text() const = 0;
};

// While one of these lives, the program's file calls go to `calls`.
class Hooks {
 public:
  explicit Hooks(FileCalls& calls);
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  ~Hooks();
};

// Returns every environment variable that this process has asked for. A program may ask for some only once.
std::set<std::string> variables_asked_for();

}  // namespace gpukern
