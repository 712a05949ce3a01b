#include "pool/pool.h"

#include <algorithm>
#include <array>

#include "nvrtc/command_line.h"
#include "nvrtc/references.h"
#include "util/codec.h"
#include "util/embedded.h"

namespace gpukern {
namespace {

// It can compile only if the worker serves the header, which is on no disk.
Job self_test(const Toolchain& toolchain) {
  Job job;
  job.request.program_name = "self_test.cu";
  job.request.source = "#include \"self_test.cuh\"\n";
  job.request.source_folder = kEmbeddedFolder;
  job.request.target.arch.number = toolchain.capabilities.archs.at(0);
  job.roots = Roots(job.request, {}, Roots::Naming::hidden);
  job.command_line = nvrtc_command_line(job.request, job.roots, toolchain);
  job.command_line.emplace_back(kReferencesOption);
  return job;
}

// NVRTC keeps some of its options, such as -restrict and -Ofc, for every later compile in the process. So a worker
// takes only jobs that differ in what the preprocessor alone sees.
Digest habit_of(const Job& job, const Installation& installation) {
  std::vector<std::string> options = job.command_line;
  std::erase_if(options, [](const std::string& option) {
    const auto starts_it = [&](const char* start) { return option.starts_with(start); };
    return std::ranges::any_of(std::array{"-D", "-U", "-I", "--include-path=", "--pre-include=", "--frandom-seed="},
                               starts_it);
  });
  return digest_of_fields(installation.identity, options, job.request.device_only);
}

bool saw(const Compilation& compilation, std::string_view path, PathKind kind) {
  return std::ranges::any_of(compilation.dependencies,
                             [&](const Dependency& seen) { return seen.path == path && seen.kind == kind; });
}

}  // namespace

Capabilities Pool::probe(const Installation& installation) {
  auto worker = std::make_unique<Worker>(installation, kinship_);
  Toolchain toolchain{installation, worker->capabilities()};
  const Job job = self_test(toolchain);
  Compilation test;
  try {
    test = worker->compile(job, {});
  } catch (const Error& error) {
    test.failure = Failure{ErrorKind::machine, error.cause(), "reinstall NVRTC, or name another with --nvrtc"};
  }
  if (test.failure && test.failure->kind == ErrorKind::machine) {
    throw Error(ErrorKind::machine, "cannot use " + installation.library + ": " + test.failure->cause,
                test.failure->fix);
  }
  toolchain.capabilities.observable = !test.failure && test.unrepeatable.empty() &&
                                      saw(test, "src/self_test.cuh", PathKind::file) &&
                                      saw(test, "src/absent.cuh", PathKind::missing);
  give_back(std::move(worker), habit_of(job, installation), toolchain);
  return toolchain.capabilities;
}

Compilation Pool::compile(const Request& request, const Roots& roots, const Toolchain& toolchain) {
  const std::lock_guard turn(turns_);
  Job job{request, roots, nvrtc_command_line(request, roots, toolchain)};
  if (toolchain.capabilities.observable) job.command_line.emplace_back(kReferencesOption);
  const Digest habit = habit_of(job, toolchain.installation);
  std::unique_ptr<Worker> worker = take(habit, toolchain.installation);
  try {
    Compilation compilation = worker->compile(job, limits_);
    give_back(std::move(worker), habit, toolchain);
    return compilation;
  } catch (const Error& error) {
    return {.failure = Failure::of(error)};
  }
}

std::unique_ptr<Worker> Pool::take(const Digest& habit, const Installation& installation) {
  {
    const std::lock_guard lock(mutex_);
    // One that died while idle must not fail the next job.
    std::erase_if(idle_, [](const auto& idle) { return !idle.second->is_waiting(); });
    const auto found = std::ranges::find(idle_, habit, &decltype(idle_)::value_type::first);
    if (found != idle_.end()) {
      std::unique_ptr<Worker> worker = std::move(found->second);
      idle_.erase(found);
      return worker;
    }
  }
  return std::make_unique<Worker>(installation, kinship_);
}

void Pool::give_back(std::unique_ptr<Worker> worker, const Digest& habit, const Toolchain& toolchain) {
  // What one compile leaves behind must not count against the next one's limit.
  const bool is_bloated = worker->resident_bytes() > std::min(limits_.memory_bytes / 2, kGibibyte);
  if (is_bloated || !toolchain.is_repeatable()) return;
  std::unique_ptr<Worker> oldest;  // Stopped after the lock is released, as that takes a while.
  const std::lock_guard lock(mutex_);
  idle_.emplace_back(habit, std::move(worker));
  if (idle_.size() <= most_idle_) return;
  oldest = std::move(idle_.front().second);
  idle_.erase(idle_.begin());
}

}  // namespace gpukern
