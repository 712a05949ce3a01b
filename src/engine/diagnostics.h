#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/artifact.h"
#include "model/request.h"
#include "model/roots.h"

namespace gpukern {

// One error, warning or remark from a compiler's log, with the user's own files and lines in place of the compiler's.
struct Diagnostic {
  std::string headline;     // The first line; equal for the same fault in other variants and architectures.
  std::string text;         // All of it, laid out as the compiler did.
  std::string with_source;  // The same with the filled source around it; empty if it is not worth showing.
};

std::vector<Diagnostic> read_diagnostics(std::string_view log, const Request& request, const Roots& roots);

// For a result whose request is not at hand.
std::vector<Diagnostic> logs_as_they_are(const Artifact& artifact);

}  // namespace gpukern
