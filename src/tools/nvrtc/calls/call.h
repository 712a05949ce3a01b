// A program's own call of NVRTC, and the actions that stand for it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/action.h"
#include "base/outcome.h"

namespace gpukern::nvrtc {

// All that a program has given NVRTC for one compile.
struct Call {
  std::string name;
  std::string source;
  std::vector<InputFile> headers;
  std::vector<std::string> name_expressions;
  std::vector<std::string> options;  // They keep their spelling. The one that names the target is left out.
  std::optional<Target> target;
  std::string working_folder;

  // Sets `options`, and `target` if the words name one. Throws an input error that names an option that gpukern does
  // not cache.
  void set_options(const std::vector<std::string>& words);

  bool gives_lto_ir() const;
  bool is_debug() const;

  // Returns the values of -I and of --pre-include.
  std::vector<std::string_view> paths_in_options() const;
  // Replaces each of those values with what `change` returns for it.
  void change_paths(const std::function<std::string(std::string_view)>& change);
};

// How much of a call's real folders an action shows to NVRTC, and so has in its key. An action is exact if its output
// does not depend on what it hides. The first exposure that is exact gives a hit in the most places.
enum class Exposure {
  nothing,   // Absolute folders are hidden, and so is a digest in the program's name.
  spelling,  // Only the working folder is hidden.
  everything,
};

// Returns the exposures that are worth trying for the call, starting with the one that hides the most.
std::vector<Exposure> exposures_of(const Call& call);

// Returns the action with which kCallTool answers the call. Its options keep their spelling, and follow one that names
// the target if the call had one. Its source folder is the working folder, and its include folders are those that it
// hides.
Action action_for(const Call& call, Exposure exposure);

// Takes the action of a call for LTO IR, and returns the one that makes relocatable PTX of the same program.
Action with_ptx_for_lto_ir(Action action);

// Returns the options of a call's action, without the one that names the target.
std::span<const std::string> options_of_call(const Action& action);

// What a call's action tells about the call. It is part of the key.
struct CallTraits {
  bool names_arch = true;         // If not, NVRTC chooses, and the action's target is nominal.
  std::optional<OutputKind> lto;  // If the call asks for LTO IR, this tells whether it wrote sm_80 or compute_80.
  bool is_debug = false;
  bool masks_name = false;  // A digest in the program's name has been replaced by the start of kNameMask.

  static CallTraits of(const Action& action);
  static auto fields(auto& self) { return std::tie(self.names_arch, self.lto, self.is_debug, self.masks_name); }
};

// The start of this text replaces a digest in a program's name, so that calls that differ only in it share a key.
constexpr std::string_view kNameMask = "0ddba110ddba11c0ffeec0ffee5ca1ab1e5ca1ab1edecade0ddba11c0ffeef00d";
constexpr std::string_view kShortestNameMask = kNameMask.substr(0, 32);

// This is the reason of an Uncacheable of the kind hidden_paths.
constexpr const char* kDependsOnPaths = "its code depends on the paths of its files";

// These put the call's own names in place of those that its action hid, in a message or in all of an outcome.
std::string with_own_names(std::string text, const Call& call, const Action& action);
Outcome with_own_names(Outcome outcome, const Call& call, const Action& action);

}  // namespace gpukern::nvrtc
