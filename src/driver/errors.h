// What the Driver API's results mean for the user. Needs no driver.
#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#include "util/error.h"

namespace gpukern {

// A kernel error if device code faulted, or is itself why it cannot be loaded or launched; an input error if the
// application's stream or context cannot be used; else a machine error.
// `reason` is the driver's text for `result`, and `action` completes "cannot ...".
Error driver_error(CUresult result, const std::string& reason, std::string_view action);

// A launch is also the kernel's fault when the driver refuses its shape, or has no room for its stack.
Error launch_error(CUresult result, const std::string& reason);

}  // namespace gpukern
