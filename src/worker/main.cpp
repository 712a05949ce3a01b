// gpukern-worker: compiles the jobs that arrive on its standard input. See pool/protocol.h.
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "cubin/assembler_report.h"
#include "cubin/ptx_kernels.h"
#include "nvrtc/command_line.h"
#include "nvrtc/default_includes.h"
#include "nvrtc/library.h"
#include "spec/host_options.h"
#include "util/codec.h"
#include "util/paths.h"
#include "worker/bundled_headers.h"
#include "worker/device_only.h"
#include "worker/hooks.h"
#include "worker/verbatim.h"

namespace gpukern {
namespace {

// NVRTC cannot be interrupted, so a second thread ends the process when the parent has gone, however it went.
void exit_with_parent() {
  std::thread([] {
    pollfd hang_up{STDIN_FILENO, POLLRDHUP, 0};
    while (::poll(&hang_up, 1, -1) <= 0) {
    }
    std::_Exit(EXIT_SUCCESS);
  }).detach();
}

// The toolkit's headers are exempt, even where an -I folder leads to them.
void refuse_host_macros_in_headers(const Job& job, const Recorder& recorder) {
  std::vector<std::string> toolkit;
  for (const Root& root : job.roots.all()) {
    if (root.role == Root::Role::toolkit) toolkit.push_back(root.real);
  }
  for (const auto& [path, answer] : recorder.answers()) {
    try {
      if (!Roots::is_in_toolkit(path)) refuse_host_macros(job.request.options, answer.text, file_name_of(path));
    } catch (const Error&) {
      if (!lies_in_any(toolkit, job.roots.real_path(path))) throw;
    }
  }
}

Compilation compile_observed(const NvrtcLibrary& nvrtc, const Job& job, Observer& observer) {
  try {
    const Hooks hooks(observer);
    Compilation compilation = job.request.device_only ? compile_device_only(nvrtc, job, observer)
                                                      : nvrtc.compile(job.request, job.command_line);
    refuse_host_macros_in_headers(job, observer.recorder());
    return compilation;
  } catch (const Error& error) {
    return {.failure = Failure::of(error)};
  }
}

Compilation run_observed(const NvrtcLibrary& nvrtc, const Job& job, Observer& observer) {
  Compilation compilation = compile_observed(nvrtc, job, observer);
  // NVRTC's log would only say that the refused header was not found.
  if (const auto& refusal = observer.recorder().refusal()) return {.failure = Failure::of(*refusal)};

  Artifact& artifact = compilation.artifact;
  if (!job.request.verbatim || !job.request.verbatim->lto) artifact.kernels = kernels_in_ptx(artifact.ptx);
  if (job.request.verbatim) {
    split_log(artifact);
  } else {
    extract_assembler_report(artifact, asks_for_assembler_report(job.request));
  }
  compilation.dependencies = observer.recorder().dependencies();
  return compilation;
}

Compilation run(const NvrtcLibrary& nvrtc, const Job& job, FilesWithBundledHeaders& files) {
  try {
    files.prepare_for(job.command_line);
  } catch (const Error& error) {
    return {.failure = Failure::of(error)};
  }
  Observer observer(files, job);
  Compilation compilation = run_observed(nvrtc, job, observer);
  if (compilation.failure) return compilation;

  const References& references = observer.references();
  if (!references.clock_use().empty()) compilation.unrepeatable = references.clock_use();
  if (!references.were_listed() && std::ranges::count(job.command_line, kReferencesOption) > 0) {
    compilation.unrepeatable = "NVRTC does not tell which macros it expands";
  }
  if (job.request.verbatim) {
    add_unknown_variables(compilation.dependencies);
    if (compilation.unrepeatable.empty()) compilation.unrepeatable = find_departure(job, observer, compilation);
  }
  return compilation;
}

void serve(const char* library, const char* builtins) {
  const Descriptor socket(STDIN_FILENO);
  std::optional<NvrtcLibrary> nvrtc;
  Greeting greeting{.process_id = ::getpid()};
  try {
    greeting.capabilities = nvrtc.emplace(library, builtins).capabilities();
    greeting.identity = Installation::examine(library).identity;
  } catch (const Error& error) {
    greeting.failure = Failure::of(error);
  }
  if (!send_message(socket, encode(greeting)) || greeting.failure) return;

  FilesWithBundledHeaders files(library);
  while (const auto message = receive_message(socket)) {
    const auto job = decode<Job>(*message);
    if (!job || !send_message(socket, encode(run(*nvrtc, *job, files)))) return;
  }
}

}  // namespace
}  // namespace gpukern

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): the parent reports any end as a crash.
  if (argc != 4) {
    std::fputs("gpukern-worker is started by gpukern, and is of no use by itself\n", stderr);
    return 2;
  }
  if (std::string_view(argv[3]) == "orphan" && ::fork() != 0) std::_Exit(EXIT_SUCCESS);
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  gpukern::exit_with_parent();
  gpukern::serve(argv[1], argv[2]);
  std::_Exit(EXIT_SUCCESS);
}
