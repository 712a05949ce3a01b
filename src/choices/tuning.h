// The choices that `tune` has stored, for those who use them.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "choices/tuning_file.h"
#include "engine/backend.h"
#include "spec/family.h"

namespace gpukern {

// The one that the settings name; else NAME.tuning.json beside NAME.json, or for a built-in kernel one in the cache's
// folder. Empty if there is no such place.
std::string tuning_file_for(const Family& family, const Settings& settings);

// All the choices of that file. Throws an input error if it is damaged, or if the settings name one that is not there.
std::vector<StoredChoice> read_choices_for(const Family& family, const Settings& settings);

// As a tuning file calls it: "builtin:matmul" is not a user's "matmul".
std::string tuning_name_of(const Family& family);

// The names of all that these choices set.
std::set<std::string> tuned_names(const std::vector<StoredChoice>& choices);

// Reads each manifest's choices once, when they are first needed. Safe to call from many threads.
class Tuning {
 public:
  explicit Tuning(Backend& backend) : backend_(backend) {}

  bool is_off() const { return backend_.settings.no_tuning; }

  // For every problem, device and size, void or not. Unless tuning is off, it throws as read_choices_for does, and if
  // the file has a choice that fits no variant of the family's manifest.
  const std::vector<StoredChoice>& choices_for(const Family& family);

  // The chosen variant, if the family has that problem and leaves those values open. A void choice gets a warning.
  std::optional<Request> request_for(const StoredChoice& choice, const Family& family);

  // Only a compile can tell, so this builds the chosen variant if it has a budget. A breach gets that warning too.
  bool keeps_budget(const StoredChoice& choice, const Family& family, const Request& chosen);

 private:
  using ByKernel = std::map<std::string, std::vector<StoredChoice>>;

  void warn_of_void(const StoredChoice& choice, const Family& family, const std::string& why);
  ByKernel read(const Family& family);

  Backend& backend_;
  const std::vector<StoredChoice> none_;
  std::mutex mutex_;
  std::map<std::string, ByKernel> by_manifest_;
};

}  // namespace gpukern
