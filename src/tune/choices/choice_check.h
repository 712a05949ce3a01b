// Checks whether a stored choice is still about the program that was measured. If it is not, the choice is void.
#pragma once

#include <optional>
#include <string>

#include "backend/backend.h"
#include "base/action.h"
#include "base/dependencies.h"
#include "manifest/family.h"
#include "tune/choices/tuning_file.h"

namespace gpukern {

// Fills in the fields of `choice` that identify the measured program. They hold in any checkout, and with any NVRTC.
void note_program(StoredChoice& choice, const Request& request, const Result& result, const Backend& backend);

// Notes in `choice` which of its tuned values `manifest` does not offer. Such a value stays valid until the manifest's
// declaration of its parameter changes.
void note_unlisted_values(StoredChoice& choice, const Family& manifest);

// Does the same for the values of the choice's problem, such as a type that was given with --set.
void note_unlisted_problem(StoredChoice& choice, const Family& manifest);

// Returns whether the variant has these values, however they are spelled. Parameters that it lacks are ignored.
bool agrees(const Params& variant, const Params& values);

// The result of check_choice(). If both members are empty, the choice does not apply: it is for other values than the
// family has or was given.
struct CheckedChoice {
  // If the choice is valid, this asks for its variant as a cubin for the architecture that it was measured with.
  std::optional<Request> request;
  // If the choice is void, this is a phrase such as "tile.cuh changed".
  std::string why_void;
};

CheckedChoice check_choice(const StoredChoice& choice, const Family& family, const Backend& backend);

// Returns why no request could get the chosen variant from `manifest`, whatever the sources held. Returns an empty text
// if one could.
std::string why_no_variant_fits(const StoredChoice& choice, const Family& manifest, const Backend& backend);

}  // namespace gpukern
