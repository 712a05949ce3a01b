// A kernel that is to be measured, and the checks that it can be launched.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/digest.h"
#include "base/outcome.h"
#include "gpu/bench/measurement.h"
#include "gpu/driver/device.h"
#include "gpu/launch.h"

namespace gpukern {

// One variant of a user's kernel, at one problem size.
struct KernelCase {
  Measurement subject;                   // It has the name, parameters and size, and a failure if the case cannot run.
  std::shared_ptr<const Output> output;  // It is null if the variant has not been built.
  LaunchCase launch;

  // If this is set, the answer is checked against the baseline's reference kernel in place of the case's own. The
  // baseline must be built, and have the same buffers.
  std::shared_ptr<const KernelCase> baseline;

  static auto fields(auto& self) { return std::tie(self.subject, self.output, self.launch, self.baseline); }
};

// Returns a digest of the case's image and launch. The case must be built.
Digest digest_of_case(const KernelCase& job);

// Returns the kernel that `call` names by its symbol, its name expression or its C++ name. Throws an input error if
// there is none, if the arguments do not fit its parameters, or if the device cannot run it in that shape. The driver
// would say only "invalid value", or launch it with garbage.
const Kernel& choose_kernel(const Output& output, const KernelCall& call, const std::vector<Argument>& arguments,
                            const Device& device);

// Throws an input error if a block needs more threads, registers or shared memory than it can have. Given an empty
// Kernel, it refuses only what would be too much for any kernel.
void check_shape(const Kernel& kernel, const KernelCall& call, const Device& device);

}  // namespace gpukern
