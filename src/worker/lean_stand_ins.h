// NVRTC spends some 40 microseconds on each template that it reads, so the stand-in headers in full would add half to a
// small compile. A program that includes nothing else shows in its own text which names it can use, and gets only
// those.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pool/protocol.h"

namespace gpukern {

class LeanStandIns {
 public:
  // Nothing if the program could use a name that its text does not show.
  static std::optional<LeanStandIns> for_job(const Job& job);

  // The stand-in at `path` without the declarations that the program cannot reach. Lines keep their numbers.
  std::optional<std::string> text_of(std::string_view path) const;

 private:
  explicit LeanStandIns(std::vector<std::string_view> words);

  std::vector<bool> is_reached_;  // For each declaration that may be left out.
};

}  // namespace gpukern
