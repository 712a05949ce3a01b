// Whether a stored choice is still about the program that was measured.
#pragma once

#include <optional>
#include <string>

#include "backend/backend.h"
#include "base/action.h"
#include "base/dependencies.h"
#include "manifest/family.h"
#include "tune/choices/tuning_file.h"

namespace gpukern {

// Fills in what identifies the measured program: in any checkout, and with any NVRTC.
void note_program(StoredChoice& choice, const Request& request, const Dependencies& dependencies,
                  const Backend& backend);

// Notes the values that `manifest` does not offer. They hold until it declares their parameter otherwise.
void note_unlisted_values(StoredChoice& choice, const Family& manifest);

// The same for the values of its problem, such as a type that was given with --set.
void note_unlisted_problem(StoredChoice& choice, const Family& manifest);

// Whether the variant has none but these values for their parameters, however they are spelled.
bool agrees(const Params& variant, const Params& values);

// With neither member, the choice is for other values than the family has or was given.
struct CheckedChoice {
  std::optional<Request> request;  // The chosen variant, as a cubin for the architecture that it was measured with.
  std::string why_void;            // "tile.cuh changed".
};

CheckedChoice check_choice(const StoredChoice& choice, const Family& family, const Backend& backend);

// Why no request could get the chosen variant from `manifest`, whatever the sources held; empty if one could.
std::string why_no_variant_fits(const StoredChoice& choice, const Family& manifest, const Backend& backend);

}  // namespace gpukern
