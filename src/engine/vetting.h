// The first release stored some wrong results, under keys that its right ones share. Its lists of dependencies lack the
// mark that later ones end with, and such a result is served only if none of that release's faults can have touched it.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "deps/file_system.h"
#include "engine/compiler.h"

namespace gpukern {

bool is_marked(const Dependencies& dependencies);
Dependencies marked(Dependencies dependencies);

// Safe to call from many threads.
class Vetting {
 public:
  Vetting(Compiler& compiler, const FileSystem& files) : compiler_(compiler), files_(files) {}

  // An unmarked result whose dependencies hold. With a null toolchain, any compiler's result is welcome.
  struct Subject {
    const Request& request;
    const Roots& roots;
    const Toolchain* toolchain;
    const Dependencies& dependencies;
    const std::string& compiler_version;
  };

  // Returns why the result may be wrong, as a phrase, or an empty text if it is right. It corrects the resource figures
  // of `artifact`, which for a cubin holds its PTX too if that is still stored.
  std::string doubt_about(const Subject& subject, Artifact& artifact);

 private:
  bool is_from(const Toolchain& toolchain, const Request& request, const Artifact& artifact);

  Compiler& compiler_;
  const FileSystem& files_;
  std::mutex mutex_;
  std::map<std::pair<Digest, Target>, std::string> signatures_;
};

}  // namespace gpukern
