#include "base/outcome.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.h"
#include "base/error.h"
#include "base/strings.h"
#include "base/symbols.h"

namespace gpukern {
namespace {

// How a kernel's resources are coded. The numbers are in stored files.
enum class Figures { none, common, common_and_others };

auto common_figures(auto& resources) {
  return std::tie(resources.registers, resources.shared_bytes, resources.spill_bytes, resources.spill_load_bytes,
                  resources.stack_bytes, resources.barriers);
}

}  // namespace

const Kernel& Output::kernel_called(const std::string& wanted, const std::string& program) const {
  const auto lowered = std::ranges::find(lowered_names, wanted, &std::pair<std::string, std::string>::first);
  const std::string& symbol = lowered != lowered_names.end() ? lowered->second : wanted;
  const auto exact = std::ranges::find(kernels, symbol, &Kernel::name);
  if (exact != kernels.end()) return *exact;

  std::vector<std::string> names;
  std::vector<std::string> symbols_that_fit;
  for (const Kernel& kernel : kernels) {
    names.push_back(source_name_of(kernel.name));
    if (wanted.empty() || names.back() == wanted) symbols_that_fit.push_back(kernel.name);
  }
  if (symbols_that_fit.size() == 1) return *std::ranges::find(kernels, symbols_that_fit.front(), &Kernel::name);
  if (names.empty())
    throw Error(ErrorKind::input, program + " has no kernels", "instantiate a template with a name expression");
  if (symbols_that_fit.empty()) {
    throw Error(ErrorKind::input, fmt::format("{} has no kernel called '{}'", program, wanted),
                "it has " + join_some(names, 20, ", "));
  }
  throw Error(ErrorKind::input, fmt::format("{} has {} kernels that could be meant", program, symbols_that_fit.size()),
              "name the kernel as one of " + join_some(wanted.empty() ? names : symbols_that_fit, 20, ", "));
}

std::vector<Figure> Resources::figures() const {
  std::vector<Figure> all{{"registers", registers},     {"shared_bytes", shared_bytes},
                          {"spill_bytes", spill_bytes}, {"spill_load_bytes", spill_load_bytes},
                          {"stack_bytes", stack_bytes}, {"barriers", barriers}};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

// kernel    = name parameter_sizes parameter_bytes max_threads resources
// resources = number(0) | number(1) common | number(2) common list(name number)
// common    = registers shared_bytes spill_bytes spill_load_bytes stack_bytes barriers
void Kernel::encode_to(Encoder& encoder) const {
  const auto put = [&](const auto&... values) { (encoder.put(values), ...); };
  put(name, parameter_sizes, parameter_bytes, max_threads);
  if (!resources) return put(Figures::none);
  put(resources->others.empty() ? Figures::common : Figures::common_and_others);
  std::apply(put, common_figures(*resources));
  if (!resources->others.empty()) put(resources->others);
}

void Kernel::decode_from(Decoder& decoder) {
  const auto get = [&](auto&... values) { (decoder.get(values), ...); };
  Figures figures = Figures::none;
  get(name, parameter_sizes, parameter_bytes, max_threads, figures);
  if (figures != Figures::none) std::apply(get, common_figures(resources.emplace()));
  if (figures == Figures::common_and_others) get(resources->others);
}

// output = text_image binary_image log more_log lowered_names kernels
//
// One of the two images is empty. The first release put the assembler's part of the log in more_log.
void put_stored_output(Encoder& encoder, const Output& output) {
  const std::string_view image = output.image;
  const std::string_view none;
  encoder.put(output.kind == OutputKind::ptx ? std::pair(image, none) : std::pair(none, image));
  encoder.put(output.log);
  encoder.put(none);
  encoder.put(output.lowered_names);
  encoder.put(output.kernels);
}

Output get_stored_output(Decoder& decoder, OutputKind kind, std::string_view& image) {
  std::pair<std::string_view, std::string_view> images;
  std::pair<std::string, std::string> logs;
  decoder.get(images);
  decoder.get(logs);
  image = images.first.empty() ? images.second : images.first;
  Output output{.kind = kind, .log = std::move(logs.first) + logs.second};
  decoder.get(output.lowered_names);
  decoder.get(output.kernels);
  return output;
}

const Output* Outcome::find_output(OutputKind kind) const {
  if (output.kind == kind) return &output;
  const auto found = std::ranges::find(by_products, kind, &Output::kind);
  return found != by_products.end() ? &*found : nullptr;
}

std::string_view Outcome::image_of(OutputKind kind) const {
  const Output* const found = find_output(kind);
  return found != nullptr ? found->image : std::string_view();
}

void Outcome::change_outputs(const std::function<void(Output&)>& change) {
  change(output);
  std::ranges::for_each(by_products, change);
}

}  // namespace gpukern
