// Finds the choices that `tune` has stored, and decides which of a problem's choices to use. The library and the
// command line go by these rules, for tuning files and bundles alike.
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

// The GPU and the size for which a choice is wanted.
struct ChoiceContext {
  Arch arch;
  // If this name is empty, it means the GPU of that architecture that the problem was tuned on, if there is only one.
  std::string device;
  std::optional<std::uint64_t> size;
};

// Returns whether the choice was made on the context's GPU, or on its architecture if it names no GPU. The sizes are
// not compared.
bool is_meant_for(const StoredChoice& choice, const ChoiceContext& context);

// Returns a key that sorts tuned sizes from the best to the worst for `wanted`: the nearer by ratio comes first, and
// then the larger.
std::pair<long double, long double> remoteness(std::uint64_t tuned, std::optional<std::uint64_t> wanted);

// Returns the usable choice for the context's GPU with the nearest size. Returns null if there is none, or if the
// context names no GPU and several have one. `is_usable` must refuse void choices and those of other problems. It is
// called no more often than it takes to decide.
const StoredChoice* serving_choice(const std::vector<StoredChoice>& choices, const ChoiceContext& context,
                                   const std::function<bool(const StoredChoice&)>& is_usable);

// Returns the path of the family's tuning file. That is the one that the settings name, or else NAME.tuning.json beside
// NAME.json, or for a built-in kernel a file in the cache's folder. Returns an empty path if there is no such place.
std::string tuning_file_for(const Family& family, const Settings& settings);

// Returns all the choices in the family's tuning file, or none if there is no file. Throws an input error if the file
// is damaged, or if the settings name one that is not there.
std::vector<StoredChoice> read_choices_for(const Family& family, const Settings& settings);

// Returns the family's name in a tuning file. A built-in kernel is "builtin:matmul", unlike a user's "matmul".
std::string tuning_name_of(const Family& family);

// Returns the names of all the parameters that these choices set.
std::set<std::string> tuned_names(const std::vector<StoredChoice>& choices);

// Gives access to the stored choices, and warns about void ones. It reads each manifest's choices once, when they are
// first needed. It is safe to call from many threads.
class Tuning {
 public:
  explicit Tuning(Backend& backend) : backend_(backend) {}

  bool is_off() const { return backend_.settings.no_tuning; }

  // Returns the family's choices for every problem, device and size, void or not. Unless tuning is off, it throws as
  // read_choices_for() does, and also if the file has a choice that fits no variant of the family's manifest.
  const std::vector<StoredChoice>& choices_for(const Family& family);

  // Returns the request for the chosen variant, if the family has the choice's problem and leaves its values open. For
  // a void choice, it warns and returns nothing.
  std::optional<Request> request_for(const StoredChoice& choice, const Family& family);

  // Returns false, and warns that the choice is void, if the chosen variant breaks its budget. Only a compile can tell,
  // so this builds the variant if it has a budget.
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
