#include "tools/jitlink/worker/runner.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <optional>

#include "base/codec.h"
#include "base/shared_library.h"
#include "base/strings.h"
#include "tools/jitlink/library.h"
#include "tools/jitlink/link.h"
#include "tools/jitlink/linker.h"
#include "tools/jitlink/options.h"

namespace gpukern::jitlink {
namespace {

// Returns the start of what has been written to standard error from `offset` on. A worker's is a file in memory.
std::string printed_since(off_t offset) {
  std::array<char, 16384> buffer{};
  const ssize_t size = ::pread(STDERR_FILENO, buffer.data(), buffer.size(), offset);
  return replace_all({buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))}, "@E@", "");
}

// nvJitLink reports success after two mistakes. For a variable that no unit defines, its optimiser makes one up. And of
// two definitions it takes the first, with an error on standard error alone.
bool hides_mistake(const Output& output, const std::string& printed) {
  return output.image.empty() || contains(output.log, "Unresolved extern variable") || contains(printed, "error");
}

class Runner : public JobRunner {
 public:
  explicit Runner(const std::string& path)
      : loaded_(path, kHowToReinstall),
        library_([this](const std::string& symbol) { return loaded_.find(symbol.c_str()); }),
        has_own_cache_(library_.accepts({"-arch=sm_80", kNoCacheOption})) {}

  // nvJitLink lists no architectures, and before CUDA 13 it creates a link for any number.
  std::string details() const override {
    Capabilities capabilities{library_.release()};
    for (int number = 50; number < 200; ++number) {
      const std::string releases = releases_that_build({number});
      const bool is_able = library_.release() >= 13000
                               ? library_.accepts({fmt::format("-arch=sm_{}", number)})
                               : !releases.empty() && release_number(releases.substr(0, 4)) <= library_.release();
      if (is_able) capabilities.archs.push_back(number);
    }
    return encode(capabilities);
  }

  Outcome run(const Job& job) override {
    std::vector<std::string> options = job.command_line;
    if (has_own_cache_) options.emplace_back(kNoCacheOption);
    const off_t start = ::lseek(STDERR_FILENO, 0, SEEK_END);
    Handle handle = nullptr;
    Outcome outcome{.failure = link(handle, job.action, options)};
    const std::string printed = printed_since(start);
    if (!outcome.failure && is_call(job.action)) {
      outcome = outcome_of_call(library_, handle, job.action);
    } else if (!outcome.failure) {
      outcome.output = library_.output(handle, job.action.target.output);
      if (hides_mistake(outcome.output, printed)) outcome.failure.emplace();
    }
    if (outcome.failure)
      outcome.output = {job.action.target.output, "", library_.info_log(handle) + library_.error_log(handle) + printed};
    if (handle != nullptr) library_.destroy(handle);
    return outcome;
  }

 private:
  // It stops at the first input that is refused, as nvJitLink would go on without it. See explain_failure().
  std::optional<Failure> link(Handle& handle, const Action& action, const std::vector<std::string>& options) const {
    if (library_.create(handle, options) != kSuccess)
      return Failure{ErrorKind::input, "nvJitLink refused an option", "leave it out, or name a later --nvjitlink"};
    const std::vector<InputType> types = types_of(action);
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (library_.add(handle, types[i], action.inputs[i]) != kSuccess)
        return Failure{ErrorKind::kernel, action.inputs[i].name};
    }
    return library_.complete(handle) == kSuccess ? std::nullopt : std::optional(Failure{});
  }

  SharedLibrary loaded_;
  Library library_;
  bool has_own_cache_;
};

}  // namespace

std::unique_ptr<JobRunner> make_runner(std::span<const std::string> arguments) {
  require_arguments(arguments, 2);
  const std::string& library = arguments[0];
  auto runner = std::make_unique<Runner>(library);
  if (build_id_of(library, kHowToReinstall) == arguments[1]) return runner;
  throw replaced_while_running(library);
}

}  // namespace gpukern::jitlink
