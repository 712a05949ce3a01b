#pragma once

#include <optional>
#include <string>
#include <utility>

#include "manifest/launch/fields.h"

namespace gpukern {

// Reads the `args` of a manifest's launch.
class ArgumentReader {
 public:
  // The paths of files start from `folder`.
  ArgumentReader(std::string folder, LaunchFields& fields) : folder_(std::move(folder)), fields_(fields) {}

  // Reads one element of `args`. Throws an input error for a mistake.
  Steps<Argument> read(const JsonField& field);

  // Returns whether any argument read so far is to be compared with the output of the reference kernel.
  bool expects_reference() const { return expects_reference_; }

 private:
  Deferred<Contents> read_contents(const JsonField& field, const std::string& word);
  Deferred<Contents> numbers(const JsonField& field, std::optional<Contents::Kind> kind = {});

  std::string folder_;
  LaunchFields& fields_;
  bool expects_reference_ = false;
};

}  // namespace gpukern
