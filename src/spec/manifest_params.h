#pragma once

#include <vector>

#include "spec/json_field.h"
#include "spec/parameter.h"

namespace gpukern {

// A manifest's `params` and `rows` fields.
std::vector<Parameter> read_params(const JsonField& params);
std::vector<Row> read_rows(const JsonField& rows);

}  // namespace gpukern
