#include "tools/jitlink/linker.h"

#include <algorithm>

#include "base/codec.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/strings.h"
#include "tools/jitlink/advice.h"
#include "tools/jitlink/link.h"
#include "tools/jitlink/options.h"

namespace gpukern::jitlink {
namespace {

// nvJitLink keeps some of what a failed link left, and may crash on it later.
WorkerGroup group_of(const Toolchain& toolchain) {
  return {.program = {{std::string(kLinkTool), toolchain.path, toolchain.build_id},
                      toolchain.path,
                      kHowToReinstall,
                      "check that no function is defined in two units, or try another release with --nvjitlink"},
          .id = toolchain.identity,
          .survives_failure = false};
}

// Returns the action that turns one input into a relocatable cubin. nvJitLink has the option for that from CUDA 13 on.
Action relocating(const InputFile& input, InputType type, Arch arch) {
  Action action{.tool = std::string(kCallTool), .options = {"-r"}, .target = {arch, OutputKind::cubin}};
  if (type == InputType::lto_ir) action.options.emplace_back(kLtoOption);
  add_input(action, type, input.name, input.content);
  // Beside any other code, the optimiser keeps the functions that no kernel calls.
  add_input(action, InputType::ptx, "", ".version 7.0\n.target sm_75\n.address_size 64\n");
  return action;
}

// nvJitLink then lets a definition in one kind of code overrule one in the other, with no word.
bool mixes_lto_ir(const Action& action) {
  const auto count = std::ranges::count(types_of(action), InputType::lto_ir);
  return count > 0 && count < std::ssize(action.inputs);
}

}  // namespace

Toolchain toolchain_of(const std::string& path, const std::string& build_id) {
  return {.program = kNvJitLink.name,
          .path = path,
          .build_id = build_id,
          .identity = digest_of_fields(kLinkTool, build_id)};
}

std::optional<std::string> device_runtime_of(const Toolchain& toolchain) {
  // CUDA 12's wheels each have their own folder.
  for (const char* const name : {"libcudadevrt.a", "../../cuda_runtime/lib/libcudadevrt.a"}) {
    if (std::string path = join_path(folder_of(toolchain.path), name); is_regular_file(path)) return path;
  }
  return std::nullopt;
}

const Toolchain* Linker::find_after(int compiler_release, Arch arch, int newest_release) {
  const Toolchain* const first = find(arch, newest_release);
  if (first == nullptr || compiler_release == 0 || first->release == compiler_release) return first;
  std::vector<const Toolchain*> able = all();
  std::erase_if(able, [&](const Toolchain* one) { return !one->supports(arch) || one->release > newest_release; });
  return std::ranges::min(able, {}, [&](const Toolchain* one) {
    return std::pair(one->release != compiler_release, one->release < compiler_release);
  });
}

Outcome Linker::link(const Action& action, const Toolchain& toolchain) {
  const auto read_symbols = [&] { return symbols_of_inputs(action, toolchain); };
  Outcome outcome = run_in_worker(action, toolchain);
  const bool is_judged = !outcome.failure && !is_call(action);
  // Only the assembler notices what no unit defines.
  if (is_judged && action.target.output == OutputKind::ptx && contains(outcome.output.image, "\n.extern ")) {
    Action assembled = action;
    assembled.target.output = OutputKind::cubin;
    if (Outcome cubin = run_in_worker(assembled, toolchain); cubin.failure) outcome = std::move(cubin);
  }
  if (outcome.failure) {
    explain_failure(outcome, action, toolchain, read_symbols);
  } else if (is_judged && mixes_lto_ir(action)) {
    if (auto failure = failure_of_duplicates(action, read_symbols)) outcome = {.failure = std::move(failure)};
  }
  if (outcome.failure) outcome.output.kind = action.target.output;
  return outcome;
}

Outcome Linker::run_in_worker(const Action& action, const Toolchain& toolchain) {
  Job job{.action = action, .command_line = options_for(action.target)};
  std::ranges::move(options_of(action), std::back_inserter(job.command_line));
  return workers_.run(group_of(toolchain), job);
}

std::vector<CubinSymbols> Linker::symbols_of_inputs(const Action& action, const Toolchain& toolchain) {
  const std::vector<InputType> types = types_of(action);
  std::vector<CubinSymbols> symbols;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const InputFile& input = action.inputs[i];
    const std::string cubin =
        types[i] == InputType::cubin
            ? input.content
            : run_in_worker(relocating(input, types[i], action.target.arch), toolchain).output.image;
    symbols.push_back(CubinFile(cubin).symbols());
  }
  return symbols;
}

std::optional<Toolchain> Linker::toolchain_at(const std::string& path) {
  const std::string library = resolved_path(path).value_or(path);
  Toolchain toolchain = toolchain_of(library, build_id_of(library, kHowToReinstall));
  const Digest note = digest_of_fields("capabilities", GPUKERN_VERSION, toolchain.identity);
  std::optional<Capabilities> capabilities = cache_.read_note<Capabilities>(note);
  if (!capabilities) {
    const WorkerGroup group = group_of(toolchain);
    std::unique_ptr<WorkerProcess> worker = workers_.start(group.program);
    capabilities = decode<Capabilities>(worker->details()).value();
    workers_.keep(std::move(worker), group);
    cache_.write_note(note, *capabilities);
  }
  toolchain.release = capabilities->release;
  toolchain.archs = archs_with_suffixes(capabilities->archs, toolchain.release);
  return toolchain;
}

}  // namespace gpukern::jitlink
