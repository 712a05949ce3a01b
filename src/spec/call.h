// An application's own call of NVRTC, and the requests that stand for it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/artifact.h"
#include "model/request.h"

namespace gpukern {

struct Call {
  std::string name;
  std::string source;
  std::vector<Header> headers;
  std::vector<std::string> name_expressions;
  std::vector<std::string> options;  // As they were spelled, but for the one that names the target.
  std::optional<Target> target;
  std::string working_folder;

  // Sets `options`, and `target` if they name one. Throws an input error that says which is not understood.
  void set_options(const std::vector<std::string>& words);

  bool gives_lto_ir() const;
  bool is_debug() const;

  // The values of -I and of --pre-include.
  std::vector<std::string_view> paths_in_options() const;
  void change_paths(const std::function<std::string(std::string_view)>& change);
};

// How much of a call's place a request shows to NVRTC, and so has in its key. The first whose output does not depend on
// what it hides is exact, and is a hit in the most places.
enum class Exposure {
  nothing,   // Absolute folders are hidden, and so is a digest in the program's name.
  spelling,  // Only the working folder is hidden.
  everything,
};

// Those worth trying for the call, in order.
std::vector<Exposure> exposures_of(const Call& call);

Request request_for(const Call& call, Exposure exposure);

// Puts the call's own names in place of those that its request hid: in a message, or in all that a compile gave.
std::string with_own_names(std::string text, const Call& call, const Request& request);
Artifact with_own_names(Artifact artifact, const Call& call, const Request& request);

}  // namespace gpukern
