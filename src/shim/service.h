#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/backend.h"
#include "engine/journal.h"
#include "engine/recording_file.h"
#include "spec/call.h"

namespace gpukern {

// Decides how the compiles of one NVRTC are answered, and reports them. Safe to call from many threads.
class Service {
 public:
  // With neither, the real library must compile.
  struct Answer {
    std::optional<Artifact> artifact;
    std::string refusal;  // The log of a compile that is forbidden.
    bool is_lto_ir = false;
  };

  // `build_id` is that of the library as it was loaded, whose file may since have been replaced.
  // A mistake in the environment costs a warning, and leaves every compile to the real library.
  Service(const std::string& library, const std::string& build_id);

  // `call` lacks its options and its working folder.
  Answer compile(Call call, const std::vector<std::string>& options);

  // For a compile that only the real library can do.
  Answer pass_on(const std::string& label, const std::string& reason);

 private:
  Answer through_cache(const Call& call, const std::string& label);
  Answer refuse(const std::string& label, const std::string& reason);
  void report(const Event& event) const;

  std::string build_id_;
  std::string journal_;
  std::optional<Backend> backend_;
  std::unique_ptr<RecordingFile> recording_;
};

}  // namespace gpukern
