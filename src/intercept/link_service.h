#pragma once

#include <functional>
#include <string>
#include <vector>

#include "intercept/interception.h"
#include "intercept/service.h"
#include "tools/jitlink/library.h"

namespace gpukern {

// Decides how the intercepted links of one nvJitLink are answered. A miss is linked in this process, on the program's
// own handle. That costs no worker, and a link that fails does so just as it would without gpukern.
class LinkService : public Service {
 public:
  // Throws a machine error if the library lacks a function.
  LinkService(const RealLibrary* library, ImageSources* images);

  const jitlink::Library& library() const { return library_; }
  const Toolchain& toolchain() const { return toolchain_; }

  // Returns the action for a link with these options, without its inputs. Throws an input error that says why, if such
  // a link cannot be cached.
  Action begin(std::vector<std::string> options);

  // Returns whether the input that ends this trail need not be given to the library yet. See jitlink::start_of_trail().
  bool may_put_off(const Digest& trail);

  // Answers a link through the cache. On a miss it calls `run`. The response has an outcome only for a hit.
  Response link(const Action& action, const std::function<Outcome()>& run);

 private:
  jitlink::Library library_;
  Toolchain toolchain_;
};

// Returns what messages call a program's link.
std::string label_of_link(const Action& action);

}  // namespace gpukern
