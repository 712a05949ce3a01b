// Turns the symbols of compiled code back into the names that a person wrote.
#pragma once

#include <string>

namespace gpukern {

// Returns the C++ spelling of a symbol. One that is not mangled is returned as it is.
std::string demangle(const std::string& symbol);

// Returns a kernel's name as its source spells it, such as "gather<float>", without the return type and the parameters.
std::string source_name_of(const std::string& symbol);

}  // namespace gpukern
