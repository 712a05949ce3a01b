#pragma once

#include <cstddef>
#include <functional>

#include "cli/report.h"
#include "engine/engine.h"
#include "spec/plan.h"

namespace gpukern {

// Does something with each result that has an image, such as writing it out. Called from many threads.
using Delivery = std::function<ResultExtras(std::size_t index, const Request&, const Result&)>;

// Gets every request of the plan into `report`, showing progress meanwhile.
void build_plan(const Plan& plan, Engine& engine, Console& console, Report& report, const Delivery& deliver);

}  // namespace gpukern
