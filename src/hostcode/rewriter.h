#pragma once

#include <string>

#include "hostcode/selection.h"

namespace gpukern::hostcode {

// A host function that only a skeleton calls has this in its body, which reaches the PTX if device code calls it too.
constexpr std::string_view kHostCallMark = "// gpukern: call of the host function ";

struct Rewritten {
  std::string text;
  NameSet masked_classes;  // Their layout is not the host's, so no kernel may use them.
};

// The unit without the declarations that the selection leaves out, and with the rest made fit for NVRTC.
Rewritten rewrite(const Program& program, const Selection& selection);

}  // namespace gpukern::hostcode
