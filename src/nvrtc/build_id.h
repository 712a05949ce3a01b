#pragma once

#include <string>

namespace gpukern {

// What identifies the build of a shared library, in hexadecimal, without loading it: its GNU build id, or where the
// linker left none, a digest of the whole file. Throws a machine error if it is not a 64-bit ELF file.
std::string build_id_of(const std::string& library);

}  // namespace gpukern
