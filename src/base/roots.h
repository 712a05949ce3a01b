// The folders that a run may read, and the names under which the tool and the cache know them.
#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/action.h"

namespace gpukern {

// A run finds here the headers that NVRTC 13.3 and later carry inside them. The folder is on no disk.
constexpr std::string_view kBundledFolder = "/.gpukern/bundled";

// A folder that a run may read.
struct Root {
  enum class Role { source, include, forced, toolkit };

  Role role = Role::source;
  std::string label;    // This is the same on every machine, such as "src", "I0", "F0" or "T0".
  std::string visible;  // The tool is told this name.
  std::string real;

  static auto fields(auto& self) { return std::tie(self.role, self.label, self.visible, self.real); }
};

// The roots of one action. They give each path three spellings. The tool sees the *visible* one, which hides where the
// checkout lies, so that every checkout gets the same output. The cache stores the *portable* one, such as
// "I0/tile.cuh", or the absolute path if it lies below no root. The *real* one is on this machine's disk.
class Roots {
 public:
  enum class Naming { hidden, hidden_but_for_toolkit, real };

  // Every hidden name starts with this.
  static constexpr std::string_view kHiddenPrefix = "/.gpukern/";
  static std::string hidden_name(Root::Role role, const std::string& label);

  Roots() = default;
  Roots(const Action& action, const std::vector<std::string>& toolkit_folders, Naming naming);

  const std::vector<Root>& all() const { return roots_; }

  // Returns the root that the tool sees as its working folder.
  const Root& source() const { return roots_.front(); }

  // Returns the portable paths that the action's inputs would have if they were files.
  const std::vector<std::string>& in_memory() const { return in_memory_; }

  std::string portable_path(std::string_view visible) const;
  std::string real_path(std::string_view portable) const;

  // This does the same, and reuses the memory of `path`.
  void set_to_real_path(std::string& path, std::string_view portable) const;

  static bool is_in_toolkit(std::string_view portable) {
    return portable.starts_with('T') || portable.starts_with(kBundledFolder);
  }

  static auto fields(auto& self) { return std::tie(self.roots_, self.in_memory_); }

 private:
  std::vector<Root> roots_;
  std::vector<std::string> in_memory_;
};

}  // namespace gpukern
