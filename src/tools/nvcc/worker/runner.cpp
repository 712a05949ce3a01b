#include "tools/nvcc/worker/runner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <set>

#include "base/codec.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/strings.h"
#include "base/units.h"
#include "tools/cuda/log.h"
#include "tools/cuda/options/assembler_options.h"
#include "tools/cuda/options/virtual_arch.h"
#include "tools/cuda/resources.h"
#include "tools/nvcc/worker/command_line.h"
#include "tools/nvcc/worker/file_server.h"
#include "tools/nvcc/worker/host_log.h"
#include "tools/nvcc/worker/name_expressions.h"
#include "tools/nvcc/worker/survey.h"
#include "tools/nvcc/worker/workspace.h"

namespace gpukern::nvcc {
namespace {

// No file of nvcc's may be larger, so that a runaway macro cannot fill the disk.
constexpr std::uint64_t kMaxFileBytes = 2 * kGibibyte;

// A cubin notes the assembler's options, so asking for a report changes its bytes. From CUDA 13 on, the cubin of an
// ordinary whole program tells all the figures by itself.
Report report_for(const Action& action, int release) {
  if (asks_for_assembler_report(action.options)) return Report::kept;
  const auto changes_layout = [](const std::string& option) {
    return is_listed(option,
                     "--relocatable-device-code=* --extensible-whole-program --device-debug --Ofast-compile=* "
                     "--ptxas-options=* "
                     "--sanitize=* --compile-as-tools-patch");
  };
  const bool tells_all = action.target.output == OutputKind::cubin && release >= 13000 &&
                         std::ranges::none_of(action.options, changes_layout);
  return tells_all ? Report::absent : Report::removed;
}

// One action's runs of nvcc.
class Compile {
 public:
  Compile(const Job& job, const Setup& setup, const Workspace& workspace, Twins twins)
      : action_(job.action),
        setup_(setup),
        workspace_(workspace),
        line_(command_line_for(action_, job.roots)),
        server_(job, workspace, twins),
        report_(report_for(action_, release_number(job.command_line.at(0)))) {}

  Outcome run() {
    Outcome outcome = run_nvcc(action_.target, Side::host);
    if (!outcome.failure && !action_.name_expressions.empty()) add_lowered_names(outcome);
    complete_outputs(outcome, outcome.failure && report_ == Report::absent ? Report::removed : report_);
    outcome.dependencies = std::make_shared<const Dependencies>(server_.dependencies());
    if (server_.uses_clock()) outcome.uncacheable = {"it uses __DATE__, __TIME__ or __TIMESTAMP__"};
    return outcome;
  }

  bool has_twins() const { return server_.has_twins(); }

 private:
  Outcome run_nvcc(Target target, Side side_of_names) {
    const std::string program = action_.program().content + lines_naming(action_.name_expressions, side_of_names);
    const Workspace::Finished finished = server_.run(command_for(target), line_.variables, program);
    Outcome outcome{.output = {.kind = target.output, .log = with_short_quotations(in_one_layout(finished.output))}};
    if (!finished.has_succeeded) {
      outcome.failure = Failure{ErrorKind::kernel};
      return outcome;
    }
    outcome.output.image = read_output(target.output == OutputKind::lto_ir ? "*.ltoir" : "output");
    if (target.output == OutputKind::cubin) outcome.by_products = {{OutputKind::ptx, read_output("*.ptx")}};
    return outcome;
  }

  std::vector<std::string> command_for(Target target) const {
    std::vector<std::string> command = options_for(target, virtual_arch_of(action_));
    // The symbols of a second compile must be those of the first.
    if (action_.target.output == OutputKind::lto_ir && target != action_.target)
      command.emplace_back("--relocatable-device-code=true");
    if (target.output == OutputKind::cubin && report_ == Report::removed) command.emplace_back("--ptxas-options=-v");
    // Kept files have the same names in every run, and one of them is the PTX of a cubin.
    const std::string here(Workspace::kOwnName);
    command.insert(command.begin(),
                   {setup_.nvcc, "--compiler-bindir", setup_.host_compiler, "--keep", "--keep-dir", here,
                    "--compiler-options=@" + workspace_.write("host-options", line_.host_options)});
    command.insert(command.end(), line_.options.begin(), line_.options.end());
    command.insert(command.end(), {"-x", "cu", program_name_of(action_), "-o", here + "/output"});
    return command;
  }

  std::string read_output(std::string_view pattern) const {
    const std::vector<std::string> paths = matching_paths(workspace_.path_of(""), pattern);
    std::optional<std::string> bytes = paths.empty() ? std::nullopt : try_read_file(paths.front(), kMaxFileBytes);
    if (bytes && !bytes->empty()) return std::move(*bytes);
    throw Error(ErrorKind::input, "nvcc produced no code with these options",
                "leave out the option that stops it early");
  }

  void add_lowered_names(Outcome& outcome) {
    Outcome named = run_nvcc({action_.target.arch, OutputKind::ptx}, Side::device);
    if (named.failure) {
      outcome = {.output = {.kind = action_.target.output, .log = std::move(named.output.log)},
                 .failure = named.failure};
    } else {
      outcome.output.lowered_names = lowered_names_in(named.output.image, action_.name_expressions);
    }
  }

  const Action& action_;
  const Setup& setup_;
  const Workspace& workspace_;
  CommandLine line_;
  FileServer server_;
  Report report_;
};

// Returns whether all that `part` depends on is in `whole`.
bool covers(const Dependencies& whole, const Dependencies& part) {
  std::set<std::string_view> paths;
  for (const Dependency& dependency : whole) paths.insert(dependency.path);
  return std::ranges::all_of(part, [&](const Dependency& dependency) { return paths.contains(dependency.path); });
}

class Runner : public JobRunner {
 public:
  Runner(Setup setup, bool surveys) : setup_(std::move(setup)), surveys_(surveys) {
    // nvcc and its parts join this group, so that they can all be ended at once.
    ::setpgid(0, 0);
    const rlimit largest_file{kMaxFileBytes, kMaxFileBytes};
    ::setrlimit(RLIMIT_FSIZE, &largest_file);
  }

  std::string details() const override { return surveys_ ? encode(take_survey(setup_, *new_workspace())) : ""; }

  Outcome run(const Job& job) override try {
    // Leaving a header out could change the code in silence, whereas reading one twice is an error if it matters. But a
    // project with two copies of a header does build in a fresh checkout, where their times are equal.
    const std::shared_ptr<const Workspace> workspace = new_workspace();
    Compile first(job, setup_, *workspace, Twins::apart);
    Outcome apart = first.run();
    if (!apart.failure || !first.has_twins()) return apart;

    workspace->remove();
    const std::shared_ptr<const Workspace> another = new_workspace();
    Outcome merged = Compile(job, setup_, *another, Twins::merged).run();
    // What the first attempt read has decided that there is a second.
    if (!covers(*apart.dependencies, *merged.dependencies))
      merged.uncacheable = {"it builds only if gcc takes two headers with equal text for one"};
    merged.dependencies = apart.dependencies;
    return merged;
  } catch (const Error& error) {
    return {.output = {job.action.target.output}, .failure = Failure::of(error)};
  }

  void abandon() override {
    const std::lock_guard lock(mutex_);
    if (const auto workspace = workspace_.lock()) workspace->remove();
    ::kill(0, SIGKILL);
  }

 private:
  std::shared_ptr<const Workspace> new_workspace() const {
    const std::lock_guard lock(mutex_);
    auto workspace = std::make_shared<const Workspace>(setup_);
    workspace_ = workspace;
    return workspace;
  }

  Setup setup_;
  bool surveys_;
  mutable std::mutex mutex_;
  mutable std::weak_ptr<const Workspace> workspace_;
};

}  // namespace

std::unique_ptr<JobRunner> make_runner(std::span<const std::string> arguments) {
  require_arguments(arguments, 5);
  return std::make_unique<Runner>(Setup{arguments[1], arguments[2], arguments[3], arguments[4]},
                                  arguments[0] == "survey");
}

}  // namespace gpukern::nvcc
