// Makes fat binaries, which hold several images of one program for the driver to choose from.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/target.h"
#include "base/toolchain.h"

namespace gpukern {

// One cubin or one PTX of a fat binary.
struct FatBinaryImage {
  std::string code;
  std::string assembler_options;  // See tools/cuda/options/assembler_options.h.
  int major_release = 0;          // This is the major release of the NVRTC that compiled it.
};

using FatBinaryImages = std::map<Target, FatBinaryImage>;

// Puts PTX and cubins together as a fat binary, in which tools such as cuobjdump show them under `name`. Any driver
// that loads one of the images can read it. Throws a machine error if it fails. Only one thread may call it at a time.
using FatBinaryMaker = std::function<std::string(const std::string& name, const FatBinaryImages& images)>;

// Returns a maker that uses NVIDIA's nvFatbin library, or else a toolkit's fatbinary program. Either takes code from
// its own major release of CUDA and earlier ones. Throws a machine error if none takes code from the release `major`.
FatBinaryMaker find_fat_binary_maker(int major, const std::vector<const Toolchain*>& toolchains);

// Returns a fat binary that holds only this PTX, which is the driver's one way to take any option of ptxas. It needs
// none of NVIDIA's tools, since a machine that runs a bundle may have only the driver.
std::string fat_binary_of_ptx(Arch arch, std::string_view ptx, std::string_view assembler_options);

}  // namespace gpukern
