#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace gpukern {

// One of `count` parts of a workload. Machines that are given the same workload agree on the parts without talking.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  // Reads "I/N", or "auto" for this job's place in a Slurm array or a parallel GitLab job. Throws an input error for
  // anything else, or if that place cannot be told.
  static Shard parse(std::string_view text);

  // Returns the indices of this shard's items in a workload of `size` items, in ascending order. The sizes of any two
  // shards differ by at most one.
  std::vector<std::size_t> items(std::size_t size) const;
};

}  // namespace gpukern
