#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backend/result.h"
#include "backend/targets.h"
#include "batch/workload.h"
#include "tools/cuda/fat_binary.h"
#include "tools/toolbox.h"

namespace gpukern {

// Gathers a workload's results into one fat binary for each variant. The images are cached, but the fat binary is not.
//
// If the list of architectures says nothing about PTX, the newest architecture's PTX is put in too, for later GPUs. So
// the results must have come with their PTX; see BackendOptions::needs_by_products.
class FatBinaries {
 public:
  // `items` are all the items of the workload. Throws an input error if any is LTO IR.
  FatBinaries(const std::vector<Workload::Subject>& items, const TargetOptions& targets, const Toolbox& tools);

  // Returns the first item of each fat binary.
  const std::vector<Workload::Subject>& subjects() const { return subjects_; }

  // Returns the index in subjects() of the fat binary that an item goes into.
  std::size_t number_for(std::size_t item) const { return numbers_[item]; }

  // Adds an item's image, and returns the fat binary if that was its last. Throws a machine error if it cannot be made,
  // and an input error if two inputs give different code for one image. It is safe to call from many threads.
  std::optional<std::string> add(std::size_t item, const Result& result);

 private:
  struct Parts {
    std::size_t awaited = 0;
    std::optional<Arch> adds_ptx_of;
    bool has_own_ptx = false;  // One of its items is PTX.
    int major_release = 0;     // This is that of the newest toolchain so far.
    FatBinaryImages images;
  };

  const Toolbox& tools_;
  std::vector<Workload::Subject> subjects_;
  std::vector<std::size_t> numbers_;

  std::mutex mutex_;
  std::vector<Parts> parts_;
  std::map<int, FatBinaryMaker> makers_;  // There is one for each major release.
};

}  // namespace gpukern
