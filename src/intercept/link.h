#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "intercept/interception.h"
#include "intercept/link_service.h"

namespace gpukern {

// The interceptor's state for one nvJitLinkHandle. The handle belongs to the real library, which can be caught up at
// any time, so any call can still be left to it. Like the handle, this is for one thread at a time.
class Link {
 public:
  // Makes the call of nvJitLinkCreate, and sets `result` to its nvJitLinkResult.
  Link(const RealFunction& create, const Arguments& arguments, LinkService& service, Word& result);

  // Answers any call whose first argument is the handle. Returns an nvJitLinkResult.
  Word serve(const RealFunction& function, const Arguments& arguments, LinkService& service);

 private:
  Word add(const RealFunction& function, const Arguments& arguments, LinkService& service);
  std::optional<InputFile> input_of(const RealFunction& function, const Arguments& arguments) const;
  Word complete(const RealFunction& function, const Arguments& arguments, LinkService& service);
  std::optional<std::string_view> product(std::string_view name) const;
  int give_inputs(LinkService& service);
  int leave_to_library(const std::string& reason, LinkService& service);

  jitlink::Handle handle_ = nullptr;
  Action action_;
  std::size_t bytes_ = 0;
  std::size_t given_ = 0;  // The real library has this many of the inputs.
  Digest trail_;
  std::string only_real_because_;  // This is a reason, set once the real library knows something that this does not.
  Service::Response response_;     // This describes a link that the real library has not made.
};

}  // namespace gpukern
