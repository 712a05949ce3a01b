#pragma once

#include "cli/json.h"
#include "driver/device.h"

namespace gpukern {

Json device_json(const Device& device);

// Throws a machine error if there is no GPU.
void print_devices(Console& console);

}  // namespace gpukern
