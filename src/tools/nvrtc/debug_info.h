// The declarations and types of a program, as the DWARF in PTX that was compiled with -G describes them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpukern::nvrtc {

struct DebugEntry {
  // These are DWARF's own numbers. An entry may have any other.
  enum class Tag : std::uint16_t {
    none = 0,
    parameter = 0x05,
    member = 0x0d,
    pointer = 0x0f,
    reference = 0x10,
    compile_unit = 0x11,
    function_type = 0x15,
    alias = 0x16,
    base_class = 0x1c,
    const_type = 0x26,
    function = 0x2e,
    variable = 0x34,
  };

  Tag tag{};
  std::string name;        // That of a class is mangled by some releases.
  std::string symbol;      // Only functions and variables have one.
  std::uint64_t type = 0;  // This is the entry of its type, or of the type that it points to, qualifies or repeats.
  bool is_in_shared_memory = false;
  std::vector<std::uint64_t> children;
};

// The entries by their offsets. The first is the compile unit, and none has the offset 0.
using DebugInfo = std::map<std::uint64_t, DebugEntry>;

// Throws an Error if `ptx` has no debug information, or has it in an unknown form.
DebugInfo read_debug_info(std::string_view ptx);

}  // namespace gpukern::nvrtc
