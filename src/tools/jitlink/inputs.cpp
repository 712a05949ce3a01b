#include "tools/jitlink/inputs.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/paths.h"
#include "base/source_text.h"
#include "base/strings.h"
#include "tools/cuda/cubin_file.h"

namespace gpukern::jitlink {
namespace {

using Named = std::pair<InputType, std::string_view>;

constexpr auto kTypes = std::to_array<Named>({{InputType::cubin, "cubin"},
                                              {InputType::ptx, "ptx"},
                                              {InputType::lto_ir, "ltoir"},
                                              {InputType::fat_binary, "fatbin"},
                                              {InputType::object, "object"},
                                              {InputType::archive, "archive"},
                                              {InputType::any, "any"}});

constexpr std::string_view kLtoIrMagic = "\xed\x43\x4e\x7f";
constexpr std::string_view kFatBinaryMagic = "\x50\xed\x55\xba";
constexpr std::string_view kArchiveMagic = "!<arch>\n";

// Returns zeros where the bytes have ended.
template <typename Value>
Value value_at(std::string_view bytes, std::size_t offset) {
  Value value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, std::min(offset, bytes.size()));
  return value;
}

bool is_ptx(std::string_view bytes) {
  return !bytes.starts_with(ELFMAG) && contains(bytes.substr(0, bytes.find('\0')), ".version");
}

// The two tables come last in the file.
bool is_whole_elf(std::string_view bytes) {
  const auto header = value_at<Elf64_Ehdr>(bytes, 0);
  const auto holds = [&](std::uint64_t offset, std::uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  return holds(0, sizeof header) && holds(header.e_shoff, std::max(+header.e_shnum, 1) * sizeof(Elf64_Shdr)) &&
         holds(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
}

// Its header has its own size at byte 6, and that of the rest at byte 8.
bool is_whole_fat_binary(std::string_view bytes) {
  const std::size_t header = value_at<std::uint16_t>(bytes, 6);
  return bytes.size() >= std::max<std::size_t>(header, 16) &&
         value_at<std::uint64_t>(bytes, 8) <= bytes.size() - header;
}

// Each member follows a header of 60 bytes, which has the member's size as ten decimal digits at byte 48.
bool is_whole_archive(std::string_view bytes) {
  constexpr std::size_t header = 60;
  for (bytes.remove_prefix(kArchiveMagic.size()); !bytes.empty();) {
    const auto size = bytes.size() >= header ? parse_integer(trim(bytes.substr(48, 10))) : std::nullopt;
    if (!size || *size < 0 || std::cmp_greater(*size, bytes.size() - header)) return false;
    bytes.remove_prefix(std::min<std::size_t>(bytes.size(), header + *size + *size % 2));
  }
  return true;
}

bool is_whole(std::string_view bytes, InputType type) {
  if (type == InputType::cubin || type == InputType::object) return is_whole_elf(bytes);
  if (type == InputType::fat_binary) return is_whole_fat_binary(bytes);
  return type != InputType::archive || is_whole_archive(bytes);
}

// nvcc does not compress the cubins of a whole program, so their headers show in a fat binary too.
bool holds_finished_cubin(std::string_view bytes) {
  for (std::size_t start = 0; (start = bytes.find(ELFMAG, start)) != std::string_view::npos; ++start) {
    const auto header = value_at<Elf64_Ehdr>(bytes, start);
    if (header.e_machine == EM_CUDA && header.e_type == ET_EXEC) return true;
  }
  return false;
}

bool is_relocatable(std::string_view bytes, InputType type) {
  if (type == InputType::cubin || type == InputType::fat_binary) return !holds_finished_cubin(bytes);
  const bool is_for_host = type == InputType::object || type == InputType::archive;
  return !is_for_host || contains(bytes, "__nv_relfatbin") || !contains(bytes, ".nv_fatbin");
}

std::optional<InputType> type_of(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) return arch_of_cubin(bytes) != 0 ? InputType::cubin : InputType::object;
  if (bytes.starts_with(kLtoIrMagic)) return InputType::lto_ir;
  if (bytes.starts_with(kFatBinaryMagic)) return InputType::fat_binary;
  if (bytes.starts_with(kArchiveMagic)) return InputType::archive;
  return is_ptx(bytes) ? std::optional(InputType::ptx) : std::nullopt;
}

// A list of fields follows the header, whose size is at byte 12. The first is number 1, and holds __CUDA_ARCH__.
std::optional<Arch> arch_of_lto_ir(std::string_view bytes) {
  const std::size_t fields = value_at<std::uint16_t>(bytes, 12);
  if (value_at<std::uint16_t>(bytes, fields) != 1) return std::nullopt;
  return Arch{value_at<std::uint16_t>(bytes, fields + 2) / 10};
}

std::optional<Arch> arch_of_ptx(std::string_view ptx) {
  constexpr std::string_view directive = "\n.target sm_";
  const std::size_t start = ptx.find(directive);
  if (start == std::string_view::npos) return std::nullopt;
  return Arch::parse(split(ptx.substr(start + directive.size(), 8), ", \r\n").front());
}

}  // namespace

std::string_view name_of(InputType type) { return std::ranges::find(kTypes, type, &Named::first)->second; }

std::optional<InputType> input_type_called(std::string_view name) {
  const auto* const found = std::ranges::find(kTypes, name, &Named::second);
  return found != kTypes.end() ? std::optional(found->first) : std::nullopt;
}

std::optional<InputType> input_type_numbered(int number) {
  const auto* const found =
      std::ranges::find(kTypes, number, [](const Named& named) { return static_cast<int>(named.first); });
  return found != kTypes.end() ? std::optional(found->first) : std::nullopt;
}

InputType input_type_of(OutputKind kind) {
  return kind == OutputKind::ptx ? InputType::ptx : kind == OutputKind::lto_ir ? InputType::lto_ir : InputType::cubin;
}

bool names_compiled_code(std::string_view path) {
  return is_among(extension_of(path), {".ptx", ".cubin", ".ltoir", ".fatbin", ".o", ".a"});
}

InputType checked_type_of(std::string& bytes, const std::string& path) {
  const auto refusal = [&](std::string_view cause, const char* fix) {
    return Error(ErrorKind::input, fmt::format("cannot link {}: {}", path, cause), fix);
  };
  if (is_thin_archive(bytes)) throw refusal("it is a thin archive", "name its members, or make it without ar's T");
  const std::optional<InputType> type = type_of(bytes);
  if (!type) {
    throw refusal(bytes.empty() ? "it is empty" : "it is no PTX, cubin, LTO IR, fat binary, object or archive",
                  "build or copy it again");
  }
  if (!is_whole(bytes, *type)) throw refusal("it is cut short", "build or copy it again");
  if (!is_relocatable(bytes, *type))
    throw refusal("its device code is not relocatable, so the linker would leave it out", "compile it with -rdc=true");
  if (type == InputType::ptx) bytes = clean_source_text(std::string(without_final_nuls(bytes, *type)), path);
  return *type;
}

std::string_view without_final_nuls(std::string_view bytes, InputType type) {
  const bool is_text = type == InputType::ptx || (type == InputType::any && type_of(bytes) == InputType::ptx);
  return is_text ? bytes.substr(0, bytes.find_last_not_of('\0') + 1) : bytes;
}

std::optional<Target> target_of(std::string_view bytes) {
  const std::optional<InputType> type = type_of(bytes);
  if (type == InputType::cubin) return Target{{arch_of_cubin(bytes)}, OutputKind::cubin};
  const std::optional<Arch> arch = type == InputType::lto_ir ? arch_of_lto_ir(bytes)
                                   : type == InputType::ptx  ? arch_of_ptx(bytes)
                                                             : std::nullopt;
  if (!arch) return std::nullopt;
  return Target{*arch, type == InputType::ptx ? OutputKind::ptx : OutputKind::lto_ir};
}

bool can_serve(Target unit, Arch arch) {
  if (unit.arch.suffix == 'a') return unit.arch == arch;
  const bool keeps_to_major = unit.output == OutputKind::cubin || unit.arch.suffix == 'f';
  return unit.arch.number <= arch.number && (!keeps_to_major || unit.arch.number / 10 == arch.number / 10);
}

}  // namespace gpukern::jitlink
