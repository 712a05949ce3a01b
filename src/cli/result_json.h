#pragma once

#include <optional>
#include <string>

#include "engine/result.h"

namespace gpukern {

// The fields that only some commands give.
struct ResultExtras {
  std::string output;  // The file that was written.
  bool dependencies = false;
  std::optional<std::string> source;
};

// One element of "results", as JSON text.
std::string result_json(const Result& result, const ResultExtras& extras);

}  // namespace gpukern
