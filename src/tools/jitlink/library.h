// Calls an nvJitLink that is loaded into this process. Its header is not needed, since that would tie gpukern to the
// symbols of one release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"
#include "tools/jitlink/inputs.h"

namespace gpukern::jitlink {

// These are values of nvJitLinkResult.
constexpr int kSuccess = 0;
constexpr int kInternalError = 6;

// An nvJitLinkHandle.
using Handle = void*;

// Returns a symbol's name without its release: "nvJitLinkCreate" for "__nvJitLinkCreate_13_0".
std::string_view plain_name_of(std::string_view symbol);

class Library {
 public:
  // Returns the address of one of the library's symbols, or null.
  using Finder = std::function<void*(const std::string& symbol)>;

  // Throws a machine error if a function is missing.
  explicit Library(const Finder& find);

  int release() const { return release_; }

  // These return an nvJitLinkResult. A handle must be destroyed even if creating it failed.
  int create(Handle& handle, const std::vector<std::string>& options) const;
  int add(Handle handle, InputType type, const InputFile& input) const;
  int complete(Handle handle) const { return complete_(handle); }
  void destroy(Handle& handle) const { destroy_(&handle); }

  // Returns whether a link can be created with these options.
  bool accepts(const std::vector<std::string>& options) const;

  std::string error_log(Handle handle) const { return text_of(error_log_, handle); }
  std::string info_log(Handle handle) const { return text_of(info_log_, handle); }

  // Returns the output of a link that is complete, with its kernels. The log is the info log.
  Output output(Handle handle, OutputKind kind) const;

 private:
  struct Product {
    int (*size)(Handle, std::size_t*) = nullptr;
    int (*copy)(Handle, char*) = nullptr;
  };

  static std::string bytes_of(const Product& product, Handle handle);
  static std::string text_of(const Product& product, Handle handle);

  int release_ = 0;
  int (*create_)(Handle*, std::uint32_t, const char* const*) = nullptr;
  int (*destroy_)(Handle*) = nullptr;
  int (*add_data_)(Handle, int, const void*, std::size_t, const char*) = nullptr;
  int (*complete_)(Handle) = nullptr;
  Product cubin_;
  Product ptx_;
  Product error_log_;
  Product info_log_;
};

// Returns the outcome of a program's own link, which is complete.
Outcome outcome_of_call(const Library& library, Handle handle, const Action& action);

}  // namespace gpukern::jitlink
