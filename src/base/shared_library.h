#pragma once

#include <memory>
#include <string>

namespace gpukern {

// A library loaded at run time. It stays mapped after this closes it, since CUDA's libraries leave threads behind.
class SharedLibrary {
 public:
  enum class Symbols { local, global };

  // Loads the library. If it cannot, it throws a machine error with the loader's reason and `fix`.
  SharedLibrary(const std::string& path, const std::string& fix, Symbols symbols = Symbols::local);

  // Points `function` at the symbol `name`. Throws a machine error if the library has none.
  template <typename Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(address_of(name));
  }

  // Returns the address of the symbol `name`, or null if the library has none.
  void* find(const char* name) const;

 private:
  void* address_of(const char* name) const;

  std::string path_;
  std::string fix_;
  std::unique_ptr<void, int (*)(void*)> handle_;
};

// Returns what identifies the build of a shared library, in hexadecimal, without loading it. That is its GNU build id,
// or a digest of the whole file if the linker left none. Throws a machine error with `fix` if the file cannot be read
// or is not a 64-bit ELF file.
std::string build_id_of(const std::string& library, const char* fix);

}  // namespace gpukern
