// Makes the keys of a compile, for any of NVIDIA's compilers.
#pragma once

#include <span>
#include <string>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/tool.h"

namespace gpukern {

// Returns a digest of all that a compiler is given, with `options` for the action's own. It leaves out the tool and
// the kind of the output.
Digest digest_of_compile(const Action& action, std::span<const std::string> options);

// Returns the key under which the program's output of that kind is cached.
Digest key_for(const Digest& program, OutputKind kind);

// Returns the keys of an action that makes that kind of output. One for a cubin has the PTX as its by-product.
Keys keys_for(const Digest& program, OutputKind kind);

}  // namespace gpukern
