// What a library must heed in a program that forks.
#pragma once

#include <cstdint>

namespace gpukern {

// Differs between a process and each of its descendants, as a process id need not.
std::uint64_t fork_depth();

// Tells whether a number still stands for the same file. 0 if it is closed.
std::uint64_t inode_behind(int descriptor);

// While this lives, a child of fork does not inherit the descriptor. It would otherwise keep our locks held and our
// workers alive after we have gone. The child must then leave the descriptor's owner alone, as PerProcess does.
class KeptFromChildren {
 public:
  explicit KeptFromChildren(int descriptor);
  KeptFromChildren(const KeptFromChildren&) = delete;
  KeptFromChildren& operator=(const KeptFromChildren&) = delete;
  ~KeptFromChildren();

 private:
  int descriptor_;
  std::uint64_t inode_;
};

}  // namespace gpukern
