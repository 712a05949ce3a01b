#pragma once

#include <string>

namespace gpukern {

// The C++ spelling of a symbol; one that is not mangled is returned as it is.
std::string demangle(const std::string& symbol);

// A kernel as its source names it: "gather<float>", without the return type and the parameters.
std::string source_name_of(const std::string& symbol);

}  // namespace gpukern
