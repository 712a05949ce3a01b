// Lists the ingredients of a compile in the words that explain a miss. See Tool::describe().
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/tool.h"

namespace gpukern {

constexpr const char* kDebugHoldsPaths = "debug information holds the paths";

// Describes a compile that a command line, a manifest or the library has asked for, with `more` facts of the tool's
// own.
Description describe_compile(const Action& action, const std::vector<Fact>& more = {});

// Gathers the facts of one action.
class FactList {
 public:
  // `program` is what the user calls the action's program. If `spelled_folders_count` is set, any folder that is not
  // hidden from the tool is part of the key.
  FactList(const Action& action, std::string program, bool spelled_folders_count);

  void add_files();

  // An option may be spelled in any way that the compiler takes, and in two words. `lto_note` follows any -dlto.
  void add_options(std::span<const std::string> words, const std::string& lto_note = "");

  // Adds the variant's values, but for those that an option has told already.
  void add_values();

  // Adds the folders, the forced includes, the name expressions and the switches.
  void add_settings();

  void add(Fact::Topic topic, std::string_view subject, const std::string& text);

  // Adds a fact whose text has a folder in the middle.
  void add_folder(Fact::Topic topic, const char* subject, const std::string& before, const std::string& folder,
                  const std::string& after);

  std::vector<Fact> take() { return std::move(facts_); }

 private:
  const Action& action_;
  std::string program_;
  bool spelled_folders_count_;
  std::map<std::string, std::string> real_folders_;  // By the names that hide them.
  std::map<std::string, std::string> folder_flags_;  // By the folders' labels.
  std::vector<Fact> facts_;
};

}  // namespace gpukern
