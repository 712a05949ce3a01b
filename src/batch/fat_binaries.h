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

namespace gpukern {

// Gathers a workload's results into one fat binary for each variant. The images are cached, and the whole is not.
//
// Where the architectures say nothing of PTX, that of the newest one is put in too, for later GPUs. The results must
// have come with their PTX; see BackendOptions::needs_by_products.
class FatBinaries {
 public:
  // `items` are the workload's. Throws an input error if any is LTO IR.
  FatBinaries(const std::vector<Workload::Subject>& items, const TargetOptions& targets, Toolchains& compilers);

  // For each fat binary, its first item.
  const std::vector<Workload::Subject>& subjects() const { return subjects_; }

  // Which of those an item goes into.
  std::size_t number_for(std::size_t item) const { return numbers_[item]; }

  // Gives the fat binary once its last image has come. Throws a machine error. Safe to call from many threads.
  std::optional<std::string> add(std::size_t item, const Result& result);

 private:
  struct Parts {
    std::size_t awaited = 0;
    std::optional<Arch> adds_ptx_of;
    bool has_own_ptx = false;  // One of its items is PTX.
    int major_release = 0;     // Of the newest compiler so far.
    FatBinaryImages images;
  };

  Toolchains& compilers_;
  std::vector<Workload::Subject> subjects_;
  std::vector<std::size_t> numbers_;

  std::mutex mutex_;
  std::vector<Parts> parts_;
  std::map<int, FatBinaryMaker> makers_;  // By major release.
};

}  // namespace gpukern
