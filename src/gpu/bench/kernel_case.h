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
  Measurement subject;                   // With its name, parameters and size, and a failure if it cannot run.
  std::shared_ptr<const Output> output;  // Null if it was not built.
  LaunchCase launch;

  // If set, the answer is held to this case's reference, in place of its own. It is built, and has equal buffers.
  std::shared_ptr<const KernelCase> baseline;

  static auto fields(auto& self) { return std::tie(self.subject, self.output, self.launch, self.baseline); }
};

// Of a built case's code and launch.
Digest digest_of_case(const KernelCase& job);

// The kernel that `call` names, by its symbol, its name expression or its C++ name. Throws an input error if there is
// none, if the arguments do not fit its parameters, or if the device cannot run it in that shape: the driver would say
// only "invalid value", or launch it with garbage.
const Kernel& choose_kernel(const Output& output, const KernelCall& call, const std::vector<Argument>& arguments,
                            const Device& device);

// The last of those checks. With an empty kernel, it refuses what is too much for any.
void check_shape(const Kernel& kernel, const KernelCall& call, const Device& device);

}  // namespace gpukern
