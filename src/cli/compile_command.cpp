#include <fmt/core.h>

#include <memory>

#include "cli/build.h"
#include "cli/commands.h"
#include "cli/depfile.h"
#include "cli/output_paths.h"
#include "cli/request_options.h"
#include "util/files.h"
#include "util/paths.h"

namespace gpukern {
namespace {

struct CompileOptions {
  RequestOptions request;
  std::string output;
  std::string depfile;
  Shard shard;
};

void write_image(Console& console, const std::string& path, const Result& result) {
  if (path == "-") {
    console.print(result.image());
    return;
  }
  for (const Dependency& header : *result.dependencies) {
    const bool is_users = header.kind == PathKind::file && !Roots::is_in_toolkit(header.path);
    if (is_users) refuse_to_overwrite(path, result.roots.real_path(header.path));
  }
  if (extension_of(path) == (result.target.output == Output::ptx ? ".cubin" : ".ptx")) {
    console.warn(fmt::format("{} holds {}, whatever its name; --emit chooses", path,
                             result.target.output == Output::ptx ? "PTX" : "a cubin"));
  }
  write_output(path, result.image());
}

int run_compile(Invocation& invocation, const CompileOptions& options) {
  Console& console = invocation.console;
  if (options.request.inputs.inputs.empty()) {
    throw Error(ErrorKind::input, "there is nothing to compile", "name a source file, a manifest or builtin:NAME");
  }
  if (options.output == "-" && console.json) {
    throw Error(ErrorKind::input, "-o - and --json both need standard output", "write the code to a file");
  }
  Backend backend = invocation.backend();
  const Workload workload = options.request.workload(Output::ptx, backend);
  const std::vector<std::string> paths = output_paths(workload, options.output);
  refuse_depfile_among(options.depfile, paths, "an output");

  Depfile depfile(options.depfile, workload.files());
  Report report(console, workload.size(), Report::Misses::are_errors);
  std::string only_outcome;
  const auto deliver = [&](std::size_t index, const Result& result) {
    write_image(console, paths[index], result);
    depfile.add(result);
    if (workload.size() == 1) only_outcome = result.outcome(/*with_reason=*/false);
    return ResultExtras{.output = paths[index]};
  };
  build(workload, console, report, deliver, options.shard);
  std::vector<std::string> written;
  for (const std::size_t index : options.shard.items(options.output == "-" ? 0 : paths.size()))
    written.push_back(paths[index]);
  if (report.exit_code() == 0) depfile.write(written);

  report.show();
  if (workload.size() > 1) {
    console.summarise(fmt::format("{}; the files are in {}", report.tally(),
                                  options.output.empty() ? "the working folder" : options.output));
  } else if (report.exit_code() == 0 && !written.empty()) {
    console.summarise(fmt::format("{}, wrote {}", only_outcome, paths.front()));
  }
  return report.exit_code();
}

}  // namespace

Command compile_command(Invocation& invocation) {
  const auto options = std::make_shared<CompileOptions>();
  Command command{.name = "compile",
                  .summary = "Produce PTX or cubin files, through the cache",
                  .examples =
                      "Examples:\n"
                      "  gpukern compile kernel.cu -DW=4\n"
                      "  gpukern compile sort.cu --each T=int,float --arch sm_80,sm_90 -o out/",
                  .options = {{"-o,--output", "PATH", "A file, - for standard output, or a folder for several results",
                               store_in(options->output)},
                              depfile_option(options->depfile)},
                  .run = [&invocation, options] { return run_compile(invocation, *options); }};
  command.options.push_back(shard_option(options->shard));
  options->request.add_to(command);
  return command;
}

}  // namespace gpukern
