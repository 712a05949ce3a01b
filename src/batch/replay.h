#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "batch/workload.h"
#include "engine/backend.h"
#include "engine/calls.h"
#include "engine/targets.h"
#include "spec/inputs.h"
#include "spec/recording.h"

namespace gpukern {

// What --kernel calls a recorded compile.
std::string name_of(const Record& record);

// Each distinct compile of some recordings for each target, in the order recorded. Safe to call from many threads.
class Replay : public Workload {
 public:
  // With no architecture chosen, each has those that it was recorded with. Throws an input error, or a machine
  // error if the recorded build of NVRTC is missing and no other has been named.
  Replay(const Inputs& inputs, const TargetChoice& choice, Backend& backend);

  std::size_t size() const override { return items_.size(); }

  // For a call, the least exposed of its requests.
  std::optional<Request> request(std::size_t index) const override;

  Result look_up(std::size_t index, Snapshot& snapshot) const override;
  Result get(std::size_t index, Snapshot& snapshot) const override;

 private:
  struct Recorded {
    Record record;
    std::string name;
    Params params;
    std::optional<Digest> compiler;
    std::set<Target> recorded_targets;  // None for a call that left the choice to NVRTC.
  };

  struct Item {
    std::size_t subject;
    std::optional<Target> target;
  };

  void add_subjects(std::vector<Record> records);
  void add_items(std::size_t subject, const TargetChoice& choice);
  const Toolchain* toolchain_for(const Record& record);
  std::optional<Call> call(std::size_t index) const;
  Result result_of(std::size_t index, const Call& call, CallResult found) const;

  Backend& backend_;
  std::vector<Recorded> subjects_;
  std::vector<Item> items_;
};

}  // namespace gpukern
