#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "cli/commands.h"
#include "cli/subprocess.h"
#include "engine/journal.h"
#include "engine/recording_file.h"
#include "remote/address.h"
#include "util/files.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {
namespace {

struct RunOptions {
  std::string recording;
  std::vector<std::string> command;
};

void set_variable(const char* name, const std::string& value) { ::setenv(name, value.c_str(), /*replace=*/1); }

void put_stand_in_first() {
  const std::string auditor = path_of_part("libgpukern-shim.so");
  if (!is_regular_file(auditor)) {
    throw Error(ErrorKind::machine, auditor + " is missing", "keep gpukern's bin and lib folders together");
  }
  // The loader ignores a longer one.
  if (auditor.find_first_of(":$") != std::string::npos || auditor.size() >= 255) {
    throw Error(ErrorKind::machine, fmt::format("LD_AUDIT cannot name {}", auditor),
                "install gpukern in a folder with a short path that has no : or $");
  }
  // Two stand-ins, as from a `run` within a `run`, would each take the other for NVRTC.
  std::vector<std::string> auditors{auditor};
  const std::string inherited = environment_variable("LD_AUDIT");
  for (const std::string_view other : split(inherited, ":")) {
    if (!other.empty() && file_name_of(other) != file_name_of(auditor)) auditors.emplace_back(other);
  }
  set_variable("LD_AUDIT", join(auditors, ":"));

  // The auditor restarts a program whose libraries need more static thread-local storage than is reserved; see
  // shim/auditor_tls.h. With 512 bytes over glibc's default, the usual ones, such as libstdc++ and libgomp, fit.
  const std::string tunables = environment_variable("GLIBC_TUNABLES");
  if (!contains(tunables, "optional_static_tls")) {
    set_variable("GLIBC_TUNABLES", tunables + (tunables.empty() ? "" : ":") + "glibc.rtld.optional_static_tls=1024");
  }
}

// Folders are made absolute, as the command may change its own.
void pass_settings(const Invocation& invocation) {
  const Settings settings = invocation.settings();
  // The program would only warn of bad credentials, and go on with no cache.
  if (!settings.no_cache && is_remote_url(settings.remote)) Endpoint::of(settings.remote, settings.allow_http_token);
  invocation.export_settings();
  if (!settings.cache_folder.empty()) {
    set_variable(settings.cache_is_default ? kDefaultCacheVariable : "GPUKERN_CACHE_DIR", settings.cache_folder);
  }
  if (!settings.remote.empty()) set_variable("GPUKERN_REMOTE", settings.remote);
}

void start_recording(const std::string& path, Console& console) {
  if (extension_of(path) != ".jsonl") {
    throw Error(ErrorKind::input, fmt::format("cannot record into {}: a recording's name must end in .jsonl", path),
                "call it app.jsonl, say");
  }
  const std::string outer = environment_variable(kJournalVariable).empty() ? "" : environment_variable(kRecordVariable);
  if (!outer.empty() && outer != absolute_path(path)) {
    throw Error(ErrorKind::input,
                fmt::format("cannot record into {}: an outer `gpukern run` records into {}", path, outer),
                "leave out one --record");
  }
  Warnings warnings([&](const std::string& text) { console.warn(text); });
  RecordingFile(absolute_path(path), warnings).check();
  set_variable(kRecordVariable, absolute_path(path));
}

// Returns the command's status as waitpid does, and what its processes reported.
std::pair<int, std::vector<Event>> run_and_listen(const std::vector<std::string>& command, Console& console) {
  Journal journal;
  const std::string outer = environment_variable(kJournalVariable);
  set_variable(kJournalVariable, journal.path());
  const int status = run_and_wait(command, journal, console);
  std::vector<Event> events = journal.events();
  // One `run` may be inside another, which must hear of the calls too.
  for (const Event& event : outer.empty() ? std::vector<Event>() : events) append_to_journal(outer, event);
  return {status, std::move(events)};
}

void summarise(const std::vector<Event>& events, Console& console) {
  using enum Event::Kind;
  Seconds saved{};
  for (const Event& event : events) {
    saved += Seconds(event.saved_seconds);
    if (event.kind == hit || event.kind == unrecorded) continue;
    const char* const verb = event.kind == compiled ? "compiled" : event.kind == refused ? "refused" : "left to NVRTC";
    console.note(fmt::format("gpukern: {}: {} ({})", event.label, verb, event.reason));
  }
  const auto count = [&](Event::Kind kind) { return std::ranges::count(events, kind, &Event::kind); };
  std::string tally = counted(count(hit), "hit") + ", " + counted(count(compiled) + count(passed_on), "compile");
  if (count(passed_on) > 0) tally += fmt::format(" ({} not cached)", count(passed_on));
  if (count(refused) > 0) tally += fmt::format(", {} refused", count(refused));
  console.note(fmt::format("gpukern: {}; {} saved", tally, format_duration(std::max(saved, Seconds{}))));
}

// No cache serves these, so no recording could hold them. A program may well let a compile fail on purpose.
void warn_of_left_out(const std::vector<Event>& events, Console& console) {
  std::size_t count = 0;
  std::set<std::string> distinct;
  for (const Event& event : events) {
    if (event.kind != Event::Kind::passed_on && event.kind != Event::Kind::refused) continue;
    ++count;
    distinct.insert(fmt::format("{} ({})", event.label, event.reason));
  }
  if (count == 0) return;
  console.warn(fmt::format("{} could not be recorded, and will be refused under --no-compile: {}",
                           counted(count, "compile"), join_some({distinct.begin(), distinct.end()}, 4, "; ")));
}

// Returns whether the recording took all that it was given.
bool confirm_recorded(const std::vector<Event>& events, const std::string& recording, Console& console) {
  const auto first = std::ranges::find(events, Event::Kind::unrecorded, &Event::kind);
  if (first == events.end()) return true;
  const auto count = std::ranges::count(events, Event::Kind::unrecorded, &Event::kind);
  console.error(fmt::format("{} lacks {}: {}", recording, counted(count, "compile"), first->reason),
                "mend that, empty the program's own cache, and record again");
  return false;
}

int run_with_stand_in(Invocation& invocation, const RunOptions& options) {
  Console& console = invocation.console;
  if (options.command.empty()) {
    throw Error(ErrorKind::input, "no command was given to run", "write it after --, as in `gpukern run -- ./app`");
  }
  pass_settings(invocation);
  put_stand_in_first();
  const std::string recording = options.recording.empty() ? environment_variable(kRecordVariable) : options.recording;
  if (!recording.empty()) start_recording(recording, console);
  if (!console.verbose && recording.empty()) become(options.command, console);

  const auto [status, events] = run_and_listen(options.command, console);
  if (events.empty()) {
    console.note(
        "gpukern: no NVRTC call was seen: the program compiled nothing, or used a cache of its own, or cleared its "
        "environment, or ran as another user or in a sandbox, or has a statically linked NVRTC, which cannot be "
        "reached");
  } else if (console.verbose) {
    summarise(events, console);
  }
  if (!recording.empty()) warn_of_left_out(events, console);
  const bool is_recorded = confirm_recorded(events, recording, console);
  return status == 0 && !is_recorded ? static_cast<int>(ErrorKind::input) : end_like(status);
}

}  // namespace

Command run_command(Invocation& invocation) {
  const auto options = std::make_shared<RunOptions>();
  return {.name = "run",
          .summary = "Run an unmodified program with its NVRTC calls served from the cache",
          .examples =
              "The program keeps its own NVRTC, its streams and its exit status. -v ends with the hits, the compiles\n"
              "and the reason for each. Under --no-compile, a miss fails that call of NVRTC.\n\n"
              "Examples:\n"
              "  gpukern run --record app.jsonl -- python train.py\n"
              "  gpukern warm app.jsonl --arch all\n"
              "  gpukern run --no-compile -- python train.py",
          .operands = {"COMMAND", "", "After --, the program and its arguments", store_in(options->command)},
          .options = {{"--record", "FILE.jsonl", "Add each compile to a recording for `warm` [GPUKERN_RECORD]",
                       store_in(options->recording)}},
          .runs_a_program = true,
          .run = [&invocation, options] { return run_with_stand_in(invocation, *options); }};
}

}  // namespace gpukern
