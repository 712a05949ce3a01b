#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/action.h"

namespace gpukern {

// Where a compile finds the headers that NVRTC 13.3 and later carry inside them. The folder is on no disk.
constexpr std::string_view kBundledFolder = "/.gpukern/bundled";

// A folder from which a compile may read.
struct Root {
  enum class Role { source, include, forced, toolkit };

  Role role = Role::source;
  std::string label;    // The same on every machine: "src", "I0", "F0", "T0".
  std::string visible;  // What the compiler is told.
  std::string real;

  static auto fields(auto& self) { return std::tie(self.role, self.label, self.visible, self.real); }
};

// Gives each path three spellings. The compiler sees the *visible* one, which hides where the checkout lies, so that
// every checkout gets the same output. The cache stores the *portable* one, such as "I0/tile.cuh", or the absolute path
// if it lies below no root. The *real* one is on this machine's disk.
class Roots {
 public:
  enum class Naming { hidden, real };

  // What every hidden name starts with.
  static constexpr std::string_view kHiddenPrefix = "/.gpukern/";
  static std::string hidden_name(Root::Role role, const std::string& label);

  Roots() = default;
  Roots(const Action& action, const std::vector<std::string>& toolkit_folders, Naming naming);

  const std::vector<Root>& all() const { return roots_; }

  // The compiler's working folder.
  const Root& source() const { return roots_.front(); }

  // The portable paths of the program and its in-memory headers, as if they were files.
  const std::vector<std::string>& in_memory() const { return in_memory_; }

  std::string portable_path(std::string_view visible) const;
  std::string real_path(std::string_view portable) const;

  static bool is_in_toolkit(std::string_view portable) {
    return portable.starts_with('T') || portable.starts_with(kBundledFolder);
  }

  static auto fields(auto& self) { return std::tie(self.roots_, self.in_memory_); }

 private:
  std::vector<Root> roots_;
  std::vector<std::string> in_memory_;
};

}  // namespace gpukern
