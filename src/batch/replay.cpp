#include "batch/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/files.h"
#include "base/paths.h"
#include "base/spelling.h"
#include "base/strings.h"
#include "tools/nvcc/actions.h"
#include "tools/nvrtc/actions.h"

namespace gpukern {
namespace {

// Moves recorded paths to where --map-folder says that they are on this machine.
class FolderMap {
 public:
  explicit FolderMap(const std::vector<std::string>& assignments) {
    for (const std::string& text : assignments) {
      const auto [recorded, own] = split_assignment(text, "--map-folder", "OLD=NEW");
      if (!recorded.starts_with('/')) {
        throw Error(ErrorKind::input, fmt::format("--map-folder: '{}' is not an absolute path", recorded),
                    "write it as the recording does");
      }
      const auto entry = folders_.try_emplace(absolute_path(recorded), Folder{absolute_path(own)}).first;
      if (entry->second.own != absolute_path(own)) {
        throw Error(ErrorKind::input, fmt::format("--map-folder gives two places for {}", recorded), "keep one");
      }
    }
  }

  // The longest folder that fits counts, and in sorted order that is the last.
  std::string operator()(std::string_view path) {
    std::string mapped(path);
    for (auto& [recorded, folder] : folders_) {
      const auto rest = path_below(recorded, path);
      if (!rest) continue;
      folder.is_recorded = true;
      mapped = join_path(folder.own, *rest);
    }
    return mapped;
  }

  void refuse_unused() const {
    for (const auto& [recorded, folder] : folders_) {
      if (folder.is_recorded) continue;
      throw Error(ErrorKind::input, fmt::format("--map-folder: no recorded path lies in {}", recorded),
                  "write the folder as the recording does, or leave it out");
    }
  }

 private:
  struct Folder {
    std::string own;
    bool is_recorded = false;
  };

  std::map<std::string, Folder> folders_;
};

// Returns the places in which a recorded compile looks for headers, and that are not on this machine.
std::vector<std::string> absent_places(const Action& action, const std::optional<nvrtc::Call>& call) {
  std::vector<std::string> places = action.include_folders;
  places.push_back(action.source_folder);
  for (const ForcedInclude& header : action.forced_includes) places.push_back(header.folder);
  if (call) {
    if (call->name.starts_with('/')) places.push_back(folder_of(call->name));
    for (const std::string_view path : call->paths_in_options())
      places.push_back(join_path(call->working_folder, path));
  }
  std::set<std::string> absent;
  for (const std::string& place : places) {
    if (!place.empty() && !path_below(kUnusedFolder, place) && !path_exists(place)) absent.insert(absolute_path(place));
  }
  return {absent.begin(), absent.end()};
}

Action first_action_of(const Record& record) {
  const auto* const call = std::get_if<nvrtc::Call>(&record.asked);
  return call != nullptr ? nvrtc::action_for(*call, nvrtc::exposures_of(*call).front())
                         : std::get<Action>(record.asked);
}

std::string name_of(const Action& recorded) {
  return nvrtc::is_call(recorded) ? stem_of(recorded.origin.name) : recorded.origin.name;
}

// The digest is equal for records that differ only in their architecture.
Digest identity_of(const Record& record, Action action) {
  action.target.arch = {};
  const bool is_own_call = nvrtc::is_call(action);
  if (!is_own_call) action.target.output = OutputKind::ptx;
  return digest_of_fields((action.tool == nvcc::kCompileTool ? nvcc::keys_of(action) : nvrtc::keys_of(action)).output,
                          is_own_call ? record.toolchain : Digest{}, action.source_folder, action.include_folders,
                          action.forced_includes);
}

// Adapts a wanted target to the way in which the application asked. One that asked for a chip's own features, as with
// 90a, will ask for those of every other chip too.
Target like(Target recorded, Target wanted, const TargetOptions& options, const Toolchain* toolchain) {
  const Arch specific{wanted.arch.number, recorded.arch.suffix};
  if (wanted.arch.suffix == 0 && toolchain != nullptr && toolchain->supports(specific)) wanted.arch = specific;
  // Assembling what the application never assembles would be wasted, and might fail.
  if (!options.emit && options.unprefixed == OutputKind::cubin && recorded.output == OutputKind::ptx)
    wanted.output = OutputKind::ptx;
  return wanted;
}

}  // namespace

std::string name_of(const Record& record) { return name_of(first_action_of(record)); }

Replay::Replay(const InputOptions& inputs, const TargetOptions& options, Backend& backend)
    : Workload(backend, inputs.inputs) {
  if (changes_the_compile(inputs) || !typed_parameters(inputs).empty()) {
    throw Error(ErrorKind::input, "a recording is replayed as it is, with no other options, macros or values",
                "leave them out; --map-folder OLD=NEW moves its include folders");
  }
  if (options.emit == OutputKind::lto_ir) {
    throw Error(ErrorKind::input, "a recording gives LTO IR only where its program asked for that", "leave out --emit");
  }
  FolderMap folders(inputs.folder_maps);
  const auto warn = [&](const std::string& text) { backend.warnings.warn(text); };
  std::vector<Record> records;
  for (const std::string& path : inputs.inputs) {
    std::ranges::move(read_recording(path, std::ref(folders), warn), std::back_inserter(records));
  }
  if (records.empty()) {
    throw Error(ErrorKind::input, fmt::format("no compile is recorded in {}", join(inputs.inputs, " or ")),
                "empty the program's own cache, and record again with `gpukern run -v --record`");
  }
  folders.refuse_unused();
  add_subjects(std::move(records));

  std::vector<std::string> names;
  std::ranges::transform(subjects_, std::back_inserter(names), &Recorded::name);
  refuse_unknown_names(inputs.kernels, names, "kernel");
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (inputs.kernels.empty() || std::ranges::count(inputs.kernels, names[i]) > 0) add_items(i, options);
  }
}

void Replay::add_subjects(std::vector<Record> records) {
  std::map<Digest, std::size_t> by_identity;
  std::set<std::pair<std::string, Params>> labels;
  for (Record& record : records) {
    const Action action = first_action_of(record);
    const auto* const call = std::get_if<nvrtc::Call>(&record.asked);
    const std::optional<Target> target = call != nullptr ? call->target : action.target;
    const auto [entry, is_new] = by_identity.try_emplace(identity_of(record, action), subjects_.size());
    if (is_new) {
      Recorded& subject = subjects_.emplace_back(Recorded{std::move(record), name_of(action), action.origin.params});
      // Applications give many programs one name, and a bundle needs a label for each.
      if (nvrtc::is_call(action) || !labels.emplace(subject.name, subject.params).second) {
        subject.params.emplace_back("record", entry->first.hex().substr(0, 12));
      }
    }
    if (target) subjects_[entry->second].recorded_targets.insert(*target);
  }
}

void Replay::add_items(std::size_t subject, const TargetOptions& options) {
  const Toolchain* const toolchain = toolchain_for(subjects_[subject].record);
  if (toolchain != nullptr) subjects_[subject].toolchain = toolchain->identity;
  const std::set<Target>& recorded = subjects_[subject].recorded_targets;
  if (recorded.empty()) items_.push_back({subject, std::nullopt});

  std::vector<Target> wanted;
  if (options.arch && toolchain != nullptr) {
    nvrtc::OneToolchain only(*toolchain);
    Warnings about_other_releases([](const std::string& /*text*/) {});
    wanted = resolve_targets(options, std::nullopt, only, about_other_releases);
  } else if (options.arch) {
    const std::string tool = first_action_of(subjects_[subject].record).tool;
    wanted = resolve_targets(options, std::nullopt, backend().tools.compilers(tool), backend().warnings);
  }
  const bool is_own_call = std::holds_alternative<nvrtc::Call>(subjects_[subject].record.asked);
  std::set<Target> targets;
  for (const Target one : recorded) {
    if (!options.arch) targets.insert({one.arch, options.emit.value_or(one.output)});
    for (const Target other : wanted) targets.insert(is_own_call ? like(one, other, options, toolchain) : other);
  }
  for (const Target target : targets) items_.push_back({subject, target});
}

// The library takes any NVRTC, but an application has its own, and hits only on what that build compiled.
const Toolchain* Replay::toolchain_for(const Record& record) {
  if (!std::holds_alternative<nvrtc::Call>(record.asked)) return nullptr;
  const std::vector<const Toolchain*> all = backend().tools.nvrtc_calls().toolchains().all();
  const auto distance = [&](const Toolchain* toolchain) {
    return std::pair(toolchain->identity != record.toolchain,
                     std::abs(toolchain->release - release_number(record.toolchain_version)));
  };
  const auto nearest = std::ranges::min_element(all, {}, distance);
  if (nearest == all.end()) return nullptr;
  if ((*nearest)->identity == record.toolchain) return *nearest;

  const std::string version = abbreviated(record.toolchain_version);
  if (backend().settings.nvrtc.empty()) {
    throw Error(ErrorKind::machine,
                fmt::format("the recorded build of NVRTC {} was not found, and a program hits only on what its own "
                            "build compiled",
                            version),
                "name the application's NVRTC with --nvrtc, even if it has moved to another since it was recorded");
  }
  backend().warnings.warn(fmt::format(
      "{} is not the recorded build of NVRTC {}, so only a program that loads it will hit", (*nearest)->path, version));
  return *nearest;
}

std::optional<nvrtc::Call> Replay::call(std::size_t index) const {
  const auto* const recorded = std::get_if<nvrtc::Call>(&subjects_[items_[index].subject].record.asked);
  if (recorded == nullptr) return std::nullopt;
  nvrtc::Call call = *recorded;
  call.target = items_[index].target;
  return call;
}

std::optional<Request> Replay::request(std::size_t index) const {
  const Recorded& subject = subjects_[items_[index].subject];
  const auto asked = call(index);
  Request request{asked ? nvrtc::action_for(*asked, nvrtc::exposures_of(*asked).front())
                        : std::get<Action>(subject.record.asked)};
  if (!asked) request.target = *items_[index].target;
  request.toolchain = subject.toolchain;
  request.origin.name = subject.name;
  request.origin.params = subject.params;
  return request;
}

// Returns the result as the recorded program would meet it.
Result Replay::result_of(std::size_t index, const nvrtc::Call& call, nvrtc::CallResult found) const {
  const Recorded& subject = subjects_[items_[index].subject];
  Result result = backend().reviewed(found.action, std::move(found.result));
  result.name = subject.name;
  result.params = subject.params;
  for (Diagnostic& diagnostic : result.diagnostics) {
    for (std::string* text : {&diagnostic.headline, &diagnostic.text, &diagnostic.with_source})
      *text = nvrtc::with_own_names(*text, call, found.action);
  }
  // On a machine with no NVRTC, the engine accepts the result of any build.
  if (result.has_image() && !subject.toolchain && result.toolchain != subject.record.toolchain) {
    result.status = Status::miss;
    result.reason = "it was compiled by another build of NVRTC than the recorded one";
  }
  return result;
}

Result Replay::look_up(std::size_t index, FileView& view) const {
  const auto asked = call(index);
  if (!asked) return Workload::look_up(index, view);
  const std::optional<Digest>& toolchain = subjects_[items_[index].subject].toolchain;
  return result_of(index, *asked, backend().tools.nvrtc_calls().look_up(backend().engine, *asked, toolchain, view));
}

Result Replay::get(std::size_t index, FileView& view) const {
  const auto asked = call(index);
  const std::optional<Digest>& toolchain = subjects_[items_[index].subject].toolchain;
  Result result =
      asked ? result_of(index, *asked, backend().tools.nvrtc_calls().get(backend().engine, *asked, toolchain, view))
            : Workload::get(index, view);
  if (result.uncacheable) {
    result.status = Status::failed;
    result.failure = {ErrorKind::kernel, "the program would miss, as " + result.reason,
                      "remove that cause, or that line of the recording"};
  } else if (result.failure &&
             (contains(result.output.log, "open source file") || contains(result.output.log, ": fatal error: "))) {
    if (const auto absent = absent_places(*request(index), asked); !absent.empty()) {
      result.failure->cause = "it looks for headers where this machine has nothing: " + join_some(absent, 4, ", ");
      result.failure->fix = "say where the headers are now with --map-folder OLD=NEW, where OLD is as it was recorded";
    }
  }
  return result;
}

}  // namespace gpukern
