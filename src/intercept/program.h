#pragma once

#include <nvrtc.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "intercept/interception.h"
#include "intercept/service.h"

namespace gpukern {

// What lies beside one nvrtcProgram. The handle is the real library's, and that is told all but the compile, so any
// call can still be left to it. Like the handle, this is for one thread at a time.
class Program {
 public:
  // From the arguments with which nvrtcCreateProgram has succeeded.
  Program(const RealLibrary& library, const Arguments& arguments);

  // Any call whose first argument is the handle. Gives an nvrtcResult.
  Word serve(const RealFunction& function, const Arguments& arguments, Service& service);

 private:
  Word add_name_expression(const RealFunction& function, const Arguments& arguments);
  Word compile(const RealFunction& function, const Arguments& arguments, Service& service);
  Word get_lowered_name(const char* expression, const char** lowered);
  std::optional<std::string_view> product(std::string_view name) const;
  bool catch_up(const std::string& reason, Service& service);

  const RealLibrary& library_;
  Word handle_;
  nvrtc::Call call_;
  std::string only_real_because_;     // Not empty once the real library knows something that this does not.
  std::set<std::string> lent_names_;  // Lowered names last as long as the program, even past another compile.

  // After a compile that the real library has not seen.
  Service::Response response_;
  std::string log_;
  std::optional<std::vector<std::string>> owed_options_;
};

}  // namespace gpukern
