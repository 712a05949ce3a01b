#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "recording/journal.h"
#include "recording/writer.h"
#include "tools/nvrtc/calls/call.h"

namespace gpukern {

// Decides how the intercepted compiles of one NVRTC are answered, and reports each to the journal of `gpukern run`. It
// is safe to call from many threads.
class Service {
 public:
  // The answer to one compile. If it has neither an outcome nor a refusal, the real library must compile.
  struct Response {
    std::optional<Outcome> outcome;
    std::string refusal;  // This is the log of a compile that --no-compile forbids.
  };

  // `build_id` is that of the library as it was loaded, whose file may since have been replaced.
  // A mistake in the environment costs a warning, and leaves every compile to the real library.
  Service(const std::string& library, const std::string& build_id);

  // Answers a compile through the cache if it can. It fills in the options and the working folder, which `call` lacks.
  Response compile(nvrtc::Call call, const std::vector<std::string>& options);

  // Answers a compile that only the real library can do. The response is empty, or a refusal if compiling is forbidden.
  Response pass_on(const std::string& label, const std::string& reason);

 private:
  Response through_cache(const nvrtc::Call& call, const std::string& label);
  Response refuse(const std::string& label, const std::string& reason);
  void report(const Event& event) const;

  std::string build_id_;
  std::string journal_;
  std::optional<Backend> backend_;
  std::unique_ptr<RecordingWriter> recording_;
};

}  // namespace gpukern
