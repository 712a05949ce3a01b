#pragma once

#include "model/artifact.h"

namespace gpukern {

// Takes the assembler's lines out of the artifact's compiler_log. Its report (`ptxas -v`) and the cubin give the
// kernels their resources. Its warnings and errors go to the assembler_log, as does the report if `keep_report` is set.
void extract_assembler_report(Artifact& artifact, bool keep_report);

}  // namespace gpukern
