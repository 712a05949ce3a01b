// What the operations that build many results have in common: how they report, and how they count.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "backend/result.h"
#include "base/error.h"
#include "base/warnings.h"
#include "batch/shard.h"
#include "batch/workload.h"
#include "engine/action_result.h"

namespace gpukern::ops {

// What only some operations know about a result.
struct ResultExtras {
  std::string output;                 // The result was written to this file.
  std::optional<std::string> source;  // This is its filled source.
};

// An operation tells its caller through this how it goes. Warnings and results may come from many threads at once.
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_warning(const std::string& text) = 0;

  // The inputs stand for this many items.
  virtual void on_start(std::size_t /*size*/) {}

  // Every hit has been delivered, and this many items are left to compile.
  virtual void on_compiles_start(std::size_t /*count*/) {}

  // This is called once for each item of the shard, in no set order.
  virtual void on_result(std::size_t /*index*/, const Result& /*result*/, const ResultExtras& /*extras*/) {}

  // Every result has been delivered.
  virtual void on_finish() {}

  // Returns a function that passes a backend's warnings to on_warning().
  Warnings::Listener warner() {
    return [this](const std::string& text) { on_warning(text); };
  }
};

// Returns the gravest of some faults: a wrong input, then a lacking machine, then a failed kernel, and last a miss.
std::optional<ErrorKind> gravest(const std::set<ErrorKind>& faults);

// How many results came to each status.
struct Tally {
  std::array<std::size_t, 4> counts{};
  std::set<ErrorKind> faults;  // These are the kinds of error of the results with no image.

  void add(const Result& result);
  std::size_t count(Status status) const { return counts.at(static_cast<std::size_t>(status)); }
};

// Does something with a result that has an image, such as writing it out. It is called from many threads.
using Delivery = std::function<ResultExtras(std::size_t index, const Result&)>;

// Gets every item of the shard, and gives each to `deliver` and then to the listener. Throws as run_batch() does.
Tally build(const Workload& workload, const Shard& shard, const Delivery& deliver, Listener& listener);

}  // namespace gpukern::ops
