// Host code includes headers that NVRTC has not got or cannot read. The preprocessor must get past them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpukern::hostcode {

// A folder that is on no disk. Its file NAME includes <NAME> if there is such a header.
constexpr std::string_view kOptionalFolder = "/.gpukern/optional";

// `#pragma gpukern_missing "NAME"` stands in the place of a header that is missing and is not one of the system's.
constexpr std::string_view kMissingHeaderPragma = "gpukern_missing";

// `text` with each `#include <NAME>` led through kOptionalFolder, and without the includes of the toolkit's libraries
// for the host. Every line keeps its number.
std::string relax_includes(std::string_view text);

// The text of the file at `path`, if that lies in kOptionalFolder.
std::optional<std::string> optional_header(std::string_view path);

// Whether `name` is a header of the C++ or C library, of the operating system or of a toolkit library for the host.
bool is_host_header(std::string_view name);

}  // namespace gpukern::hostcode
