#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/target.h"

namespace gpukern {

// One item of an --arch list. What `all` or a range stands for depends on the machine; see backend/targets.h.
struct ArchItem {
  enum class Kind { one, range, all, all_major, native };

  Kind kind = Kind::one;
  Arch first;
  Arch last;
  std::optional<OutputKind> output;  // Set by a compute_ or sm_ prefix, or by CMake's -virtual or -real.
  bool with_ptx = false;             // A fat binary gets PTX for it too, as with PyTorch's 8.0+PTX.

  // Whether `arch` is among those that the item can stand for. With no suffix, it covers every suffix.
  bool covers(Arch arch) const;

  // Returns the architecture whose PTX `with_ptx` asks for, if the item stands for `archs`.
  std::optional<Arch> ptx_among(const std::set<Arch>& archs) const;
};

using ArchList = std::vector<ArchItem>;

// The oldest architecture in `all`.
constexpr int kOldestOfAll = 70;

// Reads items separated by commas, semicolons or blanks, in either case. The lists of TORCH_CUDA_ARCH_LIST and
// CMAKE_CUDA_ARCHITECTURES are understood too. Throws an input error that starts with `place`.
ArchList parse_arch_list(std::string_view text, std::string_view place);

bool covers(const ArchList& list, Arch arch);

// nvcc's -arch, -code and -gencode, which choose the same images here as they do there.

// Returns the compiler's words without those three options.
std::vector<std::string> without_arch_options(const std::vector<std::string>& words);

// Returns what those options ask for, which is nothing if there are none. As for nvcc, -arch stands for more images in
// a fat binary than elsewhere. Throws an input error for a cubin from another architecture's PTX, which NVRTC cannot
// make.
ArchList arch_list_among(const std::vector<std::string>& words, bool is_fat_binary);

}  // namespace gpukern
