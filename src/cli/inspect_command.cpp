#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cli/commands.h"
#include "cli/device_listing.h"
#include "cli/listings.h"
#include "cli/matrix_table.h"
#include "cli/report.h"
#include "cli/request_options.h"
#include "cli/result_text.h"
#include "engine/stored_results.h"
#include "util/files.h"
#include "util/strings.h"

namespace gpukern {
namespace {

struct InspectOptions {
  RequestOptions request;
  bool toolchains = false;
  bool devices = false;
  bool builtins = false;
  bool source = false;
};

// Shows results one after the other: a single one in full, and several as a table unless -v is given.
class Inspection {
 public:
  Inspection(Console& console, std::size_t size, const Settings& settings)
      : console_(console),
        is_table_(size != 1 && !console.verbose),
        report_(console, size, settings.no_compile ? Report::Misses::are_errors : Report::Misses::are_answers) {}

  void add(const Result& result, std::optional<std::string> source = {}, const Budget& budget = {}) {
    report_.add(count_++, result, {.dependencies = true, .source = std::move(source)});
    if (console_.json) return;
    if (is_table_) {
      table_.add(result, budget);
    } else {
      console_.print((count_ > 1 ? "\n" : "") + result_text(result, console_.verbose));
    }
  }

  int finish() {
    if (is_table_ && !console_.json) console_.print(table_.text());
    report_.show();
    return report_.exit_code();
  }

 private:
  Console& console_;
  bool is_table_;
  Report report_;
  MatrixTable table_;
  std::size_t count_ = 0;
};

bool is_key_prefix(const std::string& word) {
  return word.size() >= 2 && word.size() <= 32 &&
         word.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos && !path_exists(word);
}

int inspect_key(Console& console, Backend& backend, const std::string& prefix) {
  const std::vector<Result> results = stored_results(backend.cache, lower_case(prefix));
  if (results.empty()) {
    throw Error(ErrorKind::input, fmt::format("{} is neither a file nor the start of a key in the cache", prefix),
                "`gpukern inspect` lists the keys");
  }
  Inspection inspection(console, results.size(), backend.settings);
  for (const Result& result : results) inspection.add(result);
  return inspection.finish();
}

std::string source_of(const Workload& workload, std::size_t index) {
  if (auto request = workload.request(index)) return std::move(request->source);
  throw Error(ErrorKind::input, "a bundle holds no sources", "inspect its manifest instead");
}

void print_sources(Console& console, const Workload& workload) {
  std::string last;
  for (std::size_t index = 0; index < workload.size(); ++index) {
    const Workload::Subject subject = workload.subject(index);
    std::string text = source_of(workload, index);
    if (workload.size() > 1) text = fmt::format("// {}\n{}\n", variant_label(subject.name, subject.params), text);
    if (text != last) console.print(text);
    last = std::move(text);
  }
}

int inspect_inputs(Console& console, Backend& backend, const InspectOptions& options) {
  const auto workload = options.request.workload(Output::cubin, backend);
  if (options.source && !console.json) {
    print_sources(console, *workload);
    return 0;
  }

  // An architecture with no prefix stands for whichever output is cached, and a cubin tells more.
  const TargetChoice choice = options.request.target_choice(Output::cubin);
  const auto is_unprefixed = [](const ArchItem& item) { return !item.output; };
  const bool either_will_do =
      !choice.emit && !choice.is_fat_binary && (!choice.arch || std::ranges::all_of(*choice.arch, is_unprefixed));

  Snapshot snapshot = backend.engine.snapshot();
  Inspection inspection(console, workload->size(), backend.settings);
  for (std::size_t index = 0; index < workload->size(); ++index) {
    Result result = workload->look_up(index, snapshot);
    if (result.status == Status::miss && either_will_do && result.target.output == Output::cubin) {
      Request request = *workload->request(index);
      request.target.output = Output::ptx;
      Result ptx = backend.engine.look_up(request, snapshot);
      if (ptx.status != Status::miss || (ptx.dependencies && !result.dependencies)) result = std::move(ptx);
    }
    // Only a budget makes a look-up fail.
    const Budget budget =
        result.status == Status::failed ? workload->request(index).value_or(Request{}).origin.budget : Budget{};
    inspection.add(result, options.source ? std::optional(source_of(*workload, index)) : std::nullopt, budget);
  }
  return inspection.finish();
}

int run_inspect(Invocation& invocation, const InspectOptions& options) {
  Console& console = invocation.console;
  const std::vector<std::string>& inputs = options.request.inputs.inputs;
  if (std::ranges::count(std::array{options.toolchains, options.devices, options.builtins, !inputs.empty()}, true) >
      1) {
    throw Error(ErrorKind::input, "inspect shows one thing at a time", "give either inputs or one listing");
  }
  if (options.source && inputs.empty())
    throw Error(ErrorKind::input, "--source needs an input", "name a source file or a manifest");
  const bool is_key = inputs.size() == 1 && !options.source && is_key_prefix(inputs.front());
  if ((inputs.empty() || is_key) && options.request.says_what_to_compile()) {
    throw Error(ErrorKind::input, "the options that say what to compile need an input",
                "name a source file or a manifest, or leave them out");
  }

  Settings settings = invocation.settings();
  settings.read_only = true;
  Backend backend = invocation.backend(settings);
  if (is_key) return inspect_key(console, backend, inputs.front());
  if (!inputs.empty()) return inspect_inputs(console, backend, options);

  if (options.toolchains) {
    print_toolchains(console, backend.compiler);
  } else if (options.devices) {
    print_devices(console);
  } else if (options.builtins) {
    print_builtins(console);
  } else {
    print_cache_entries(console, backend);
  }
  return 0;
}

}  // namespace

Command inspect_command(Invocation& invocation) {
  const auto options = std::make_shared<InspectOptions>();
  Command command{.name = "inspect",
                  .summary = "Tell what is cached and why not, and what each kernel uses; never compiles",
                  .examples =
                      "In place of inputs it takes the start of a key. With neither, it lists the cache.\n\n"
                      "Examples:\n"
                      "  gpukern inspect kernel.cu -DW=4 --arch sm_80\n"
                      "  gpukern inspect gpukern.json --arch all",
                  .options = {{"--toolchains", "", "List every NVRTC that was found", store_in(options->toolchains)},
                              {"--devices", "", "List the GPUs and their limits", store_in(options->devices)},
                              {"--builtins", "", "List the built-in kernels", store_in(options->builtins)},
                              {"--source", "", "Print the filled source", store_in(options->source)}},
                  .run = [&invocation, options] { return run_inspect(invocation, *options); }};
  options->request.add_to(command);
  return command;
}

}  // namespace gpukern
