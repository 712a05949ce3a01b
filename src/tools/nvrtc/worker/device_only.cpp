#include "tools/nvrtc/worker/device_only.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/embedded.h"
#include "base/files.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "hostcode/includes.h"
#include "hostcode/remover.h"
#include "hostcode/unit.h"
#include "tools/cuda/ptx.h"
#include "tools/nvrtc/command_line.h"

namespace gpukern::nvrtc {
namespace {

struct Preprocessed {
  Outcome outcome;  // This has the preprocessor's log, and its failure if it had one.
  std::string text;
};

Action for_preprocessor(Action action) {
  for (InputFile& input : action.inputs) input.content = hostcode::relax_includes(input.content);
  std::string& source = action.inputs.front().content;
  // The name expressions are preprocessed too, since their macros will be gone by the time they are compiled.
  source += fmt::format("\n\n#line 1 \"{}\"\n", hostcode::kNamesFile);
  for (const std::string& name : std::exchange(action.name_expressions, {})) source += name + ";\n";
  return action;
}

// NVRTC has no option to preprocess, but its front end has. NVRTC then reports a failure, whether it had one or not.
Preprocessed preprocess(const Library& nvrtc, const Job& job, Observer& observer) {
  const Descriptor output(memfd_create("preprocessed", MFD_CLOEXEC));
  if (!output) throw Error(ErrorKind::machine, "cannot make a file in memory: " + last_system_error());
  const std::string path = fmt::format("/proc/self/fd/{}", output.number());
  observer.allow_output(path);

  std::vector<std::string> command_line{"-Xcudafe=-E", "-Xcudafe=--output=" + path};
  if (job.action.default_includes) {
    command_line.push_back(fmt::format("--pre-include={}/include/gpukern/stand_in/nvcc.h", kEmbeddedFolder));
    // The standard headers ask for this in a pragma, which the preprocessor alone does not heed.
    command_line.emplace_back("--diag-suppress=47");
  }
  command_line.insert(command_line.end(), job.command_line.begin(), job.command_line.end());

  Preprocessed result{nvrtc.compile(for_preprocessor(job.action), command_line)};
  const std::string& log = result.outcome.output.log;
  const auto& failure = result.outcome.failure;
  if ((failure && !failure->cause.empty()) || contains(log, " detected in the compilation of ")) return result;

  result.text = output.read_all(kMaxSourceBytes).value_or("");
  if (result.text.size() > kMaxSourceBytes) {
    throw too_large(job.action.program().name + ", once preprocessed,", "program", kMaxSourceBytes);
  }
  if (!contains(result.text, hostcode::kNamesFile)) {
    throw Error(ErrorKind::machine, "this NVRTC does not hand out preprocessed text, which --device-only needs",
                "name another release with --nvrtc");
  }
  result.outcome.failure.reset();
  return result;
}

std::vector<std::string> without_macros_and_headers(std::vector<std::string> command_line) {
  std::erase_if(command_line, [](const std::string& option) {
    return option.starts_with("-D") || option.starts_with("-U") || option.starts_with("--pre-include=");
  });
  return command_line;
}

// Only PTX shows whether device code needs what was taken out.
std::string ptx_in_place_of_lto_ir(const Library& nvrtc, Action action, std::vector<std::string> command_line) {
  action.target.output = OutputKind::ptx;
  std::ranges::replace(command_line, std::string(kLtoOption), std::string("--relocatable-device-code=true"));
  return nvrtc.compile(action, command_line).output.image;
}

}  // namespace

Outcome compile_device_only(const Library& nvrtc, const Job& job, Observer& observer) {
  const Preprocessed preprocessed = preprocess(nvrtc, job, observer);
  if (preprocessed.outcome.failure) return preprocessed.outcome;
  hostcode::DeviceCode code = hostcode::remove_host_code(preprocessed.text, job.roots.all());
  if (code.name_expressions.size() != job.action.name_expressions.size()) {
    throw Error(ErrorKind::input, "a name expression is not one expression", "write it as in gather<float>");
  }

  const Action action{.tool = job.action.tool,
                      .inputs = {{job.action.program().name, std::move(code.text)}},
                      .name_expressions = code.name_expressions,
                      .target = job.action.target};
  const std::vector<std::string> command_line = without_macros_and_headers(job.command_line);
  Outcome outcome = nvrtc.compile(action, command_line);
  Output& output = outcome.output;
  const bool lacks_ptx = action.target.output == OutputKind::lto_ir && !outcome.failure;
  const std::string ptx =
      lacks_ptx ? ptx_in_place_of_lto_ir(nvrtc, action, command_line) : std::string(outcome.image_of(OutputKind::ptx));
  hostcode::check_device_code(code, ptx, kernels_in_ptx(ptx));

  std::string log = preprocessed.outcome.output.log;
  if (std::ranges::count(job.command_line, "--disable-warnings") == 0) {
    for (const std::string& warning : code.warnings) log += warning + "\n";
  }
  output.log.insert(0, log);
  for (std::size_t i = 0; i < output.lowered_names.size(); ++i) {
    output.lowered_names[i].first = job.action.name_expressions[i];
  }
  return outcome;
}

}  // namespace gpukern::nvrtc
