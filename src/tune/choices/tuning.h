// Which of a problem's choices serves. Tuning files and bundles, the library and the tool all go by this.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backend/backend.h"
#include "manifest/family.h"
#include "tune/choices/tuning_file.h"

namespace gpukern {

// What a choice is wanted for.
struct ChoiceContext {
  Arch arch;
  std::string device;  // If empty: the GPU of that architecture that the problem was tuned on, if there is only one.
  std::optional<std::uint64_t> size;
};

// Whatever its size.
bool is_meant_for(const StoredChoice& choice, const ChoiceContext& context);

// Of two tuned sizes, the one with the lesser remoteness serves: the nearer by ratio, then the larger.
std::pair<long double, long double> remoteness(std::uint64_t tuned, std::optional<std::uint64_t> wanted);

// Null if none serves. `is_usable` passes over the void ones and those of other problems, and is asked no more than
// it takes to decide.
const StoredChoice* serving_choice(const std::vector<StoredChoice>& choices, const ChoiceContext& context,
                                   const std::function<bool(const StoredChoice&)>& is_usable);

// The choices that `tune` has stored, for those who use them.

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
