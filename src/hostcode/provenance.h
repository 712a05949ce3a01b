#pragma once

#include <string_view>
#include <vector>

#include "base/roots.h"

namespace gpukern::hostcode {

enum class Provenance {
  user,
  toolkit,  // It may declare host functions, as cufft.h does.
  library,  // libcu++, CUB, Thrust or cooperative groups, which know about NVRTC, from whichever include folder.
};

// `path` is as the compiler sees it. Nothing else has a say, so every machine gives the same answer.
Provenance provenance_of(std::string_view path, const std::vector<Root>& roots);

}  // namespace gpukern::hostcode
