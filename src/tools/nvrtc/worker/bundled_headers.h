#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "cache/dependencies/file_system.h"

namespace gpukern::nvrtc {

// The files that a worker can read: the real ones, and below kBundledFolder the headers that its NVRTC carries. NVRTC
// hands those out only by writing them to a folder. They are read from there into memory, so that nothing stays on the
// disk for anyone to edit, and the output does not depend on that folder's name.
class FilesWithBundledHeaders : public RealFileSystem {
 public:
  explicit FilesWithBundledHeaders(std::string library) : library_(std::move(library)) {}

  // Unpacks the headers, once, if `command_line` searches them. It must not be called while NVRTC's file calls are
  // observed. Throws a machine error if they cannot be unpacked.
  void prepare_for(const std::vector<std::string>& command_line);

  PathStatus status(const std::string& path) const override;
  PathContent read(const std::string& path) const override;

 private:
  std::string library_;
  std::map<std::string, PathContent> bundled_;  // This holds the files and folders below kBundledFolder, by path.
};

}  // namespace gpukern::nvrtc
