#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "cache/dependencies/file_system.h"
#include "cache/dependencies/recorder.h"
#include "exec/protocol.h"
#include "tools/nvcc/preload/protocol.h"
#include "tools/nvcc/worker/workspace.h"

namespace gpukern::nvcc {

// To gcc's `#pragma once`, two files with equal text are one file if their times are equal too. No key can depend on
// that, so this says which it is to be.
enum class Twins { apart, merged };

// The file system as nvcc and its parts see it while they compile one action. See preload/protocol.h.
//
// They seem to work in the source's folder. A header is read once and recorded, and they are sent to a copy of it in
// the workspace. So whoever has the same dependencies would get the same output.
class FileServer {
 public:
  // Throws an input error for a header whose name no #include can hold, and a machine error if it cannot listen.
  FileServer(const Job& job, const Workspace& workspace, Twins twins);

  // Runs nvcc, with `program` as the text of the action's program. Throws the error of any header that was refused.
  Workspace::Finished run(const std::vector<std::string>& command, std::vector<std::string> variables,
                          const std::string& program);

  Dependencies dependencies();
  bool uses_clock() const { return uses_clock_; }
  bool has_twins() const { return has_twins_; }

 private:
  struct Answer {
    Verdict verdict = Verdict::unchanged;
    std::string path;
  };

  void allow_missing_log();
  void add_own_files();
  void add_own_file(const std::string& portable, const std::string& text);
  void serve_one();
  Answer answer(Asked asked, Stage stage, const std::string& path);
  Answer answer_about_file(Asked asked, Stage stage, const std::string& path);
  Answer real_path_of(Stage stage, const std::string& path) const;
  bool is_tracked(Asked asked, Stage stage, const std::string& path, const std::string& portable) const;
  const InputFile* header_hiding(const std::string& portable);
  bool lies_in_missing_folder(const std::string& portable);
  Answer from_disk(const std::string& path, const std::string& portable);
  std::string new_folder();

  const Action& action_;
  const Roots& roots_;
  const Workspace& workspace_;
  Twins twins_;
  RealFileSystem files_;
  Recorder recorder_{files_, roots_};
  Descriptor listener_;

  std::string program_;                     // This is its portable path.
  std::map<std::string, std::string> own_;  // These are on no disk. It maps portable paths to their copies.
  std::map<Digest, std::string> copies_;    // These are by the identity and the content of what they copy.
  std::multimap<std::string, std::string_view> texts_by_folder_;
  std::map<Digest, int> copies_of_text_;
  std::size_t names_ = 0;

  bool was_program_read_ = false;
  bool uses_clock_ = false;
  bool has_twins_ = false;
  std::optional<Error> error_;
};

}  // namespace gpukern::nvcc
