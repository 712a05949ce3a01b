#include "cli/request_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "cli/request_suggestions.h"
#include "linalg/contraction.h"
#include "spec/nvcc_arch.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

Output parse_output(const std::string& word) {
  if (word == "ptx") return Output::ptx;
  if (word == "cubin") return Output::cubin;
  if (word == "ltoir") return Output::lto_ir;
  throw Error(ErrorKind::input, fmt::format("--emit cannot be '{}'", word), "write ptx, cubin, fatbin or ltoir");
}

void refuse_stray_architectures(const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    const std::string word = lower_case(input);
    std::string_view number = word;
    if (!consume_prefix(number, "sm_")) consume_prefix(number, "compute_");
    if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
    if (!parse_integer(number) || path_exists(input)) continue;
    throw Error(ErrorKind::input, fmt::format("there is no file called {}", input),
                "put commas between architectures, as in --arch 80,90");
  }
}

}  // namespace

void RequestOptions::add_to(Command& command, Purpose purpose) {
  command.operands = {"INPUT", "",
                      "A source (- is stdin), .json manifest, .jsonl recording, .gpkb bundle or builtin:NAME",
                      store_in(inputs.inputs)};
  command.take_compiler_word = store_in(inputs.options);
  command.examples.insert(
      0,
      "The compiler's options are typed as for NVRTC or nvcc: -DNAME=VALUE, -UNAME, -I DIR, --std=c++17,\n"
      "--fmad=false, -lineinfo and so on. --nvrtc-option=X passes anything untouched.\n\n");
  std::vector<Option> options{
      {"--arch", "LIST", "compute_80, sm_90a, 80, 8.0, 70-120, all, all-major or native; by default compute_75",
       store_in(arch)},
      purpose == Purpose::running
          ? Option{"--emit", "ptx|cubin", "What the driver is given; by default a cubin", store_in(emit)}
          : Option{"--emit", "ptx|cubin|fatbin|ltoir",
                   "What to produce; a fatbin holds every architecture of a variant in one file", store_in(emit)},
      {"--set", "KEY=VALUE", "Fill $KEY$, or fix a manifest's parameter", store_in(inputs.set)},
      {"--each", "KEY=a,b,c", "One variant for each value of $KEY$; several multiply", store_in(inputs.each)},
      {"--each-define", "NAME=a,b,c", "One variant for each value of a macro", store_in(inputs.each_define)},
      {"--header", "NAME=FILE", "An in-memory header that #include \"NAME\" finds first", store_in(inputs.headers)},
      {"--name", "EXPR", "Instantiate a name such as gather<float>, and keep its lowered name", store_in(inputs.names)},
      {"--kernel", "NAME", "Only this kernel of a manifest, recording or bundle", store_in(inputs.kernels)},
      {"--map-folder", "OLD=NEW", "Where a folder of a recording lies on this machine", store_in(inputs.folder_maps)},
      {"--opt", "LEVEL", "none, basic, aggressive (the default) or advanced, whose fast math changes rounding",
       store_in(inputs.opt)},
      {"--device-only", "", "Drop the host code from a file written for nvcc", store_in(inputs.device_only)},
      {"--no-default-includes", "", "Leave out the toolkit's headers and the stand-in standard headers",
       store_in(inputs.no_default_includes)},
  };
  // A command that runs kernels takes no recordings.
  if (purpose == Purpose::running)
    std::erase_if(options, [](const Option& option) { return option.names == "--map-folder"; });
  for (Option& option : options) option.group = "What to compile";
  command.add_options(options);
  command.operands.suggest = suggest_inputs;
  command.suggest("--arch", suggest_architectures);
  command.suggest("--set", parameter_of(inputs));
  command.suggest("--each", parameter_list_of(inputs));
  command.suggest("--kernel", kernels_of(inputs));
  command.suggest("--opt", one_of({"none", "basic", "aggressive", "advanced"}));

  const char* const group = "The tensors of builtin:contract";
  command.add_options({
      {"--einsum", "abk,kc->abc", "Which axes belong together; quote it for the shell", store_in(einsum), group},
      {"--shapes", "A,B", "The shapes of the inputs, such as 64x32x8,8x16", store_in(shapes), group},
      {"--strides", "A,B,C", "In elements, such as 256x8x1,1x8; dense and row-major where left out", store_in(strides),
       group},
  });
}

bool RequestOptions::says_what_to_compile() const {
  const std::array lists{inputs.kernels, inputs.set, inputs.each, inputs.each_define, inputs.folder_maps, arch};
  return changes_the_compile(inputs) || !std::ranges::all_of(lists, std::ranges::empty) ||
         !(emit + einsum + shapes + strides).empty();
}

std::vector<Family> RequestOptions::families() const {
  const TargetChoice choice = target_choice(Output::cubin);
  if (choice.is_fat_binary || choice.emit == Output::lto_ir) {
    throw Error(ErrorKind::input, fmt::format("--emit {} is not for a command that runs kernels", trim(emit)),
                "write ptx or cubin");
  }
  return read_inputs(resolved_inputs());
}

TargetChoice RequestOptions::target_choice(Output unprefixed) const {
  TargetChoice choice{.unprefixed = unprefixed};
  if (const std::string word = lower_case(trim(emit)); word == "fatbin") {
    choice.is_fat_binary = true;
    choice.unprefixed = Output::cubin;
  } else if (!emit.empty()) {
    choice.emit = parse_output(word);
  }
  ArchList list = arch_list_among(inputs.options, choice.is_fat_binary);
  // Each is read alone for its mistakes, and then all together, since CMake's suffixes bear on the whole list.
  for (const std::string& one : arch) parse_arch_list(one, "--arch");
  if (!arch.empty()) std::ranges::copy(parse_arch_list(join(arch, ","), "--arch"), std::back_inserter(list));
  if (!list.empty()) choice.arch = std::move(list);
  return choice;
}

std::unique_ptr<const Workload> RequestOptions::workload(Output unprefixed, Backend& backend,
                                                         TunedExtras extras) const {
  return workload_of(resolved_inputs(), target_choice(unprefixed), backend, extras);
}

Inputs RequestOptions::resolved_inputs() const {
  refuse_stray_architectures(inputs.inputs);
  Inputs rest = inputs;
  rest.options = without_arch_options(inputs.options);
  if (einsum.empty() && shapes.empty() && strides.empty()) return rest;

  const auto may_contract = [](const std::string& input) {
    return lower_case(input) == "builtin:contract" || extension_of(input) == ".gpkb";
  };
  if (einsum.empty() || shapes.empty() || std::ranges::none_of(inputs.inputs, may_contract)) {
    throw Error(ErrorKind::input, "--einsum and --shapes go together, and with builtin:contract",
                "write builtin:contract --einsum 'abk,kc->abc' --shapes 64x32x8,8x16");
  }
  for (const auto& [key, value] : Contraction::parse(einsum, shapes, strides).values())
    rest.set.push_back(fmt::format("{}={}", key, value));
  return rest;
}

}  // namespace gpukern
