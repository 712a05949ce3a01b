// The kinds of compiled code that nvJitLink takes, and what their bytes tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/target.h"
#include "base/units.h"

namespace gpukern::jitlink {

// This is the limit for the inputs of one link together.
constexpr std::uint64_t kMaxLinkBytes = 512 * kMebibyte;

// The numbers are nvJitLink's.
enum class InputType { cubin = 1, ptx = 2, lto_ir = 3, fat_binary = 4, object = 5, archive = 6, any = 10 };

// These convert between a type and the word that recordings and JSON have for it.
std::string_view name_of(InputType type);
std::optional<InputType> input_type_called(std::string_view name);

// Returns the type that nvJitLink has this number for, or nothing if gpukern knows none.
std::optional<InputType> input_type_numbered(int number);

InputType input_type_of(OutputKind kind);

// Returns whether a file's extension says that it is compiled code, and not a source.
bool names_compiled_code(std::string_view path);

// Returns whether the bytes start as binary code of one of these types does.
bool is_binary_code(std::string_view bytes);

// Returns the type of a file that the user named, and cleans `bytes` if they are PTX. Throws an input error for all
// that nvJitLink would crash on or leave out in silence: a file that is cut short, or code that is not relocatable.
InputType checked_type_of(std::string& bytes, const std::string& path);

// A thin archive holds only the paths of its members, which nvJitLink then reads unseen.
inline bool is_thin_archive(std::string_view bytes) { return bytes.starts_with("!<thin>\n"); }

// Returns the bytes without the final NULs of PTX, which a program may count or leave out.
std::string_view without_final_nuls(std::string_view bytes, InputType type);

// Returns the code that an input holds, as far as that can be read.
std::vector<Target> targets_in(std::string_view bytes);

// Returns whether code for `unit` can be part of a program for `arch`.
bool can_serve(Target unit, Arch arch);

// If none of an input's code can be part of a program for `arch`, returns a list of what it is for.
std::optional<std::string> unfit_targets(const std::vector<Target>& targets, Arch arch);

}  // namespace gpukern::jitlink
