#include "tools/jitlink/library.h"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "base/child_process.h"
#include "base/strings.h"
#include "tools/cuda/ptx.h"
#include "tools/cuda/resources.h"
#include "tools/jitlink/linker.h"
#include "tools/jitlink/options.h"

namespace gpukern::jitlink {
namespace {

// The first releases have no nvJitLinkVersion, but each has symbols for itself and for those before it.
int release_of(const Library::Finder& find) {
  unsigned major = 12;
  unsigned minor = 0;
  if (void* const version = find("nvJitLinkVersion")) {
    reinterpret_cast<int (*)(unsigned*, unsigned*)>(version)(&major, &minor);
  } else {
    while (find(fmt::format("__nvJitLinkCreate_12_{}", minor + 1)) != nullptr) ++minor;
  }
  return static_cast<int>(1000 * major + 10 * minor);
}

}  // namespace

std::string_view plain_name_of(std::string_view symbol) {
  return consume_prefix(symbol, "__") ? symbol.substr(0, symbol.find('_')) : symbol;
}

Library::Library(const Finder& find) : release_(release_of(find)) {
  const auto bind = [&](auto& function, const std::string& name) {
    void* const address = find(fmt::format("__nvJitLink{}_{}_0", name, release_ / 1000));
    if (address == nullptr)
      throw Error(ErrorKind::machine, "the library that stands for nvJitLink has no function nvJitLink" + name,
                  kHowToReinstall);
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(address);
  };
  const auto bind_product = [&](Product& product, const std::string& name) {
    bind(product.size, name + "Size");
    bind(product.copy, name);
  };
  bind(create_, "Create");
  bind(destroy_, "Destroy");
  bind(add_data_, "AddData");
  bind(complete_, "Complete");
  bind_product(cubin_, "GetLinkedCubin");
  bind_product(ptx_, "GetLinkedPtx");
  bind_product(error_log_, "GetErrorLog");
  bind_product(info_log_, "GetInfoLog");
}

int Library::create(Handle& handle, const std::vector<std::string>& options) const {
  return create_(&handle, static_cast<std::uint32_t>(options.size()), argv_of(options).data());
}

int Library::add(Handle handle, InputType type, const InputFile& input) const {
  const std::size_t size = input.content.size() + (type == InputType::ptx ? 1 : 0);
  return add_data_(handle, static_cast<int>(type), input.content.c_str(), size,
                   input.name.empty() ? nullptr : input.name.c_str());
}

bool Library::accepts(const std::vector<std::string>& options) const {
  Handle handle = nullptr;
  const bool is_accepted = create(handle, options) == kSuccess;
  if (handle != nullptr) destroy(handle);
  return is_accepted;
}

// For an empty log, the size is 0 and yet a NUL is written. A string has room for that.
std::string Library::bytes_of(const Product& product, Handle handle) {
  std::size_t size = 0;
  if (handle == nullptr || product.size(handle, &size) != kSuccess) return "";
  std::string bytes(size, '\0');
  return product.copy(handle, bytes.data()) == kSuccess ? bytes : "";
}

std::string Library::text_of(const Product& product, Handle handle) {
  std::string text = bytes_of(product, handle);
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

Output Library::output(Handle handle, OutputKind kind) const {
  const bool is_ptx = kind == OutputKind::ptx;
  Output output{kind, is_ptx ? text_of(ptx_, handle) : bytes_of(cubin_, handle), info_log(handle)};
  output.kernels = is_ptx ? kernels_in_ptx(output.image) : kernels_in_cubin(output.image);
  // The device runtime has a few dozen kernels of its own.
  std::erase_if(output.kernels, [](const Kernel& kernel) { return contains(kernel.name, "cuda_device_runtime_"); });
  return output;
}

Outcome outcome_of_call(const Library& library, Handle handle, const Action& action) {
  Outcome outcome{library.output(handle, action.target.output)};
  const auto is_named_in_log = [&](const InputFile& input) {
    return contains(outcome.output.log, fmt::format(" in '{}'", input.name));
  };
  if (outcome.output.image.empty() || !library.error_log(handle).empty()) {
    outcome.uncacheable = {"nvJitLink reported an error, and yet succeeded"};
  } else if (!asks_for_messages(action.options) && std::ranges::any_of(action.inputs, is_named_in_log)) {
    outcome.uncacheable = {"a warning names one of its inputs"};
  }
  return outcome;
}

}  // namespace gpukern::jitlink
