#include "gpu/bench/kernel_case.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"
#include "base/error.h"
#include "base/outcome.h"
#include "base/strings.h"
#include "base/symbols.h"
#include "gpu/launch.h"

namespace gpukern {
namespace {

void check_arguments(const Kernel& kernel, const std::vector<Argument>& arguments) {
  if (arguments.size() != kernel.parameter_sizes.size()) {
    throw Error(ErrorKind::input,
                fmt::format("{} has {}, but the launch gives {}", source_name_of(kernel.name),
                            counted(kernel.parameter_sizes.size(), "parameter"), arguments.size()),
                "list one for each parameter in \"args\", in order");
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Argument& argument = arguments[index];
    const std::size_t bytes =
        argument.is_buffer ? sizeof(void*) : size_of(argument.type) * argument.initial.values.size();
    if (bytes == kernel.parameter_sizes[index]) continue;
    throw Error(ErrorKind::input,
                fmt::format("parameter {} of {} has {} bytes, but the argument {} has {}", index + 1,
                            source_name_of(kernel.name), kernel.parameter_sizes[index], argument.name, bytes),
                "correct the argument's type or the order of \"args\"");
  }
}

}  // namespace

Digest digest_of_case(const KernelCase& job) { return digest_of_fields(job.output->image, job.launch); }

void check_shape(const Kernel& kernel, const KernelCall& call, const Device& device) {
  const auto check = [&](std::uint64_t asked, std::uint64_t limit, const char* what, const char* field) {
    if (asked <= limit) return;
    throw Error(ErrorKind::input, fmt::format("a block needs {} {}, but can have only {}", asked, what, limit),
                fmt::format("lower the launch's \"{}\"", field));
  };
  const Resources resources = kernel.resources.value_or(Resources{});
  const std::uint64_t threads = std::uint64_t{call.block[0]} * call.block[1] * call.block[2];
  check(threads, kernel.max_threads > 0 ? kernel.max_threads : device.max_threads_per_block, "threads", "block");
  check(threads * resources.registers, device.registers_per_block, "registers", "block");
  check(std::uint64_t{call.shared_bytes} + resources.shared_bytes, device.shared_bytes_per_block_opt_in,
        "bytes of shared memory", "shared_bytes");
}

const Kernel& choose_kernel(const Output& output, const KernelCall& call, const std::vector<Argument>& arguments,
                            const Device& device) {
  const Kernel& kernel = output.kernel_called(call.kernel, "the program");
  check_arguments(kernel, arguments);
  check_shape(kernel, call, device);
  return kernel;
}

}  // namespace gpukern
