// nvcc preprocesses device code with the host compiler, so that compiler's options reach a kernel through the macros
// that they define. NVRTC has no host compiler. This file knows which of gcc's options define which macros.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"

namespace gpukern::nvrtc {

// Returns the macros that one of gcc's options defines, as NAME=VALUE. Where NVRTC cannot be given them, as for
// -march=native, it returns a marker for refuse_host_macros(). Throws an input error for any option that is not known
// to be harmless. The options that name macros, folders or headers themselves are the caller's to read.
std::vector<std::string> macros_of_host_option(std::string_view option);

// Returns false only if the action's program cannot depend on the macro or marker `name`: it reads no file of the
// user's, and its own text does not name the macro. Such an action keeps the key that it has without the option that
// defines the macro.
bool may_depend_on_macro(const Action& action, const std::string& name);

// Throws an input error if `text`, from the file `place`, names a macro that a marker among `options` stands for.
void refuse_host_macros(const std::vector<std::string>& options, std::string_view text, std::string_view place);

}  // namespace gpukern::nvrtc
