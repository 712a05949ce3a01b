#pragma once

#include <string>

#include "driver/context.h"
#include "driver/stream.h"
#include "engine/backend.h"
#include "reduce/program.h"
#include "reduce/reducer.h"

namespace gpukern {

// What every test on the GPU starts from.
struct OnDevice {
  Backend backend{Settings::from_environment(), [](const std::string& /*warning*/) {}};
  Device device = find_device(0);
  Context context{device};
  Stream stream;

  Reducer load(Reduction reduction) {
    return {device, reduction, reduction_cubin(backend.engine, reduction, device.arch)};
  }
};

}  // namespace gpukern
