#pragma once

#include <string>

#include "backend/backend.h"
#include "builtins/reduce/program.h"
#include "builtins/reduce/reducer.h"
#include "gpu/driver/context.h"
#include "gpu/driver/stream.h"

namespace gpukern {

// What every test on the GPU starts from.
struct OnDevice {
  Backend backend{Settings::from_environment(), [](const std::string& /*warning*/) {}};
  Device device = find_device(0);
  Context context{device};
  Stream stream;

  Reducer load(Reduction reduction) { return {device, reduction, reduction_cubin(backend, reduction, device.arch)}; }
};

}  // namespace gpukern
