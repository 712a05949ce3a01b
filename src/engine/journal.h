// How the processes of a `gpukern run` tell it what became of their compiles.
//
//   journal = (8 bytes of length, then an Event coded as in util/codec.h)*
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace gpukern {

// Names the file. Only `run` sets it.
constexpr const char* kJournalVariable = "GPUKERN_RUN_JOURNAL";

struct Event {
  enum class Kind { hit, compiled, passed_on, refused };

  Kind kind = Kind::hit;
  std::string label;
  std::string reason;
  double saved_seconds = 0;

  static auto fields(auto& self) { return std::tie(self.kind, self.label, self.reason, self.saved_seconds); }
};

// Does nothing if the file is gone, as it is for a process that outlives its `run`.
void append_to_journal(const std::string& path, const Event& event);

std::vector<Event> read_journal(const std::string& path);

}  // namespace gpukern
