#include "tools/cuda/fat_binary.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <set>

#include "base/child_process.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/strings.h"
#include "base/target.h"
#include "tools/cuda/toolkit_search.h"

namespace gpukern {
namespace {

constexpr const char* kHowToGetIt =
    "install CUDA's nvFatbin library, which is libnvfatbin in conda and nvidia-nvfatbin in pip";

bool is_debug(std::string_view assembler_options) {
  return std::ranges::count(split(assembler_options, " "), "-g") > 0;
}

// Returns the options that nvFatbin and fatbinary share. `major_release` is that of the maker.
std::vector<const char*> maker_options(const FatBinaryImages& images, int major_release) {
  std::vector<const char*> options;
  const auto any_image = [&](const auto& holds) {
    return std::ranges::any_of(images, holds, &FatBinaryImages::value_type::second);
  };
  // A maker's compression suits only its own drivers: CUDA 13's is zstd, which those before 12.4 cannot read.
  if (any_image([&](const FatBinaryImage& image) { return image.major_release < major_release; }))
    options.push_back("-compress=false");
  if (any_image([](const FatBinaryImage& image) { return is_debug(image.assembler_options); })) options.push_back("-g");
  return options;
}

// The functions are declared here, since nvFatbin.h came with CUDA 12.4 and is packaged apart from NVRTC's headers.
class NvFatbin {
 public:
  explicit NvFatbin(const std::string& path) : library_(path, kHowToGetIt) {
    library_.bind(version_, "nvFatbinVersion");
    library_.bind(get_error_string_, "nvFatbinGetErrorString");
    library_.bind(create_, "nvFatbinCreate");
    library_.bind(destroy_, "nvFatbinDestroy");
    library_.bind(add_ptx_, "nvFatbinAddPTX");
    library_.bind(add_cubin_, "nvFatbinAddCubin");
    library_.bind(size_, "nvFatbinSize");
    library_.bind(get_, "nvFatbinGet");
  }

  int major_release() const {
    unsigned major = 0;
    unsigned minor = 0;
    check(version_(&major, &minor));
    return static_cast<int>(major);
  }

  std::string make(const std::string& name, const FatBinaryImages& images) const {
    Handle handle = nullptr;
    std::vector<const char*> options = maker_options(images, major_release());
    check(create_(&handle, options.data(), options.size()));
    const std::unique_ptr<Handle, int (*)(Handle*)> owner(&handle, destroy_);
    for (const auto& [target, image] : images) {
      const std::string arch = target.arch.name();
      const std::string& code = image.code;
      // The size of PTX counts its final NUL.
      check(target.output == OutputKind::ptx
                ? add_ptx_(handle, code.c_str(), code.size() + 1, arch.c_str(), name.c_str(),
                           image.assembler_options.c_str())
                : add_cubin_(handle, code.data(), code.size(), arch.c_str(), name.c_str()));
    }
    std::size_t size = 0;
    check(size_(handle, &size));
    std::string bytes(size, '\0');
    check(get_(handle, bytes.data()));
    return bytes;
  }

 private:
  using Handle = struct Opaque*;

  void check(int result) const {
    if (result == 0) return;
    const char* const text = get_error_string_(result);
    throw Error(ErrorKind::machine, fmt::format("nvFatbin failed: {}", text != nullptr ? text : std::to_string(result)),
                "install an nvFatbin as recent as your NVRTC");
  }

  SharedLibrary library_;
  int (*version_)(unsigned*, unsigned*) = nullptr;
  const char* (*get_error_string_)(int) = nullptr;
  int (*create_)(Handle*, const char**, std::size_t) = nullptr;
  int (*destroy_)(Handle*) = nullptr;
  int (*add_ptx_)(Handle, const char*, std::size_t, const char*, const char*, const char*) = nullptr;
  int (*add_cubin_)(Handle, const void*, std::size_t, const char*, const char*) = nullptr;
  int (*size_)(Handle, std::size_t*) = nullptr;
  int (*get_)(Handle, void*) = nullptr;
};

// Such a file leaves nothing behind, and its path has no character that means something to fatbinary.
class FileInMemory {
 public:
  explicit FileInMemory(std::string_view content) {
    if (!file_ || !file_.write_all(content)) {
      throw Error(ErrorKind::machine, "cannot make a file in memory: " + last_system_error());
    }
  }

  std::string path() const { return fmt::format("{}/fd/{}", resolved_path("/proc/self").value_or(""), file_.number()); }

 private:
  Descriptor file_{memfd_create("image", MFD_CLOEXEC)};
};

std::string run_fatbinary(const std::string& program, int major_release, const std::string& name,
                          const FatBinaryImages& images) {
  const FileInMemory output("");
  std::vector<std::string> command{program, "--64", "--create=" + output.path(), "--ident=" + name};
  for (const char* option : maker_options(images, major_release)) command.emplace_back(option);
  std::vector<FileInMemory> inputs;
  std::set<std::string> assembler_options;
  for (const auto& [target, image] : images) {
    command.push_back(fmt::format("--image3=kind={},sm={},file={}", target.output == OutputKind::ptx ? "ptx" : "elf",
                                  target.arch.name(), inputs.emplace_back(image.code).path()));
    if (target.output == OutputKind::ptx) assembler_options.insert(image.assembler_options);
  }
  if (assembler_options.size() > 1) {
    throw Error(ErrorKind::machine,
                fmt::format("the PTX of {} needs other options for each architecture, and {} takes only one set", name,
                            program),
                kHowToGetIt);
  }
  for (const std::string& options : assembler_options) {
    if (!options.empty()) command.push_back("--cmdline=" + options);
  }
  ChildProcess process(command);
  process.socket().read_all(0);  // This waits until the program ends.
  const bool succeeded = process.stop() == 0;
  std::string bytes = try_read_file(output.path(), std::numeric_limits<std::uint32_t>::max()).value_or("");
  if (succeeded && !bytes.empty()) return bytes;
  throw Error(ErrorKind::machine, fmt::format("{} failed: {}", program, process.last_words()), kHowToGetIt);
}

// A library that cannot be loaded must not end the search, so its reason is only added to `failures`.
FatBinaryMaker library_if_usable(const std::string& path, int major, std::string& failures) {
  try {
    const auto library = std::make_shared<const NvFatbin>(path);
    if (library->major_release() < major) return nullptr;
    return [library](const auto& name, const auto& images) { return library->make(name, images); };
  } catch (const Error& error) {
    failures += "; " + error.cause();
    return nullptr;
  }
}

// What fatbinary writes before PTX that is not compressed and has no name. A test holds it to fatbinary's own bytes.
struct PtxHeaders {
  static constexpr std::uint32_t kFileHeaderBytes = 16;
  static constexpr std::uint64_t kLinux64 = 0x11;
  static constexpr std::uint64_t kDebug = 0x2;
  static constexpr std::uint64_t kArchSpecific = 0x100000;
  static constexpr std::uint64_t kFamilySpecific = 0x200000;

  std::uint32_t magic = 0xba55ed50;
  std::uint16_t file_version = 1;
  std::uint16_t file_header_bytes = kFileHeaderBytes;
  std::uint64_t bytes_after_file_header = 0;

  // The image's header starts here, and the offsets count from here.
  std::uint16_t kind = 1;  // PTX.
  std::uint16_t image_version = 0x101;
  std::uint32_t code_offset = 0;
  std::uint64_t code_bytes = 0;
  std::uint32_t compressed_bytes = 0;
  std::uint32_t options_header_offset = 64;
  std::uint16_t ptx_minor = 0;
  std::uint16_t ptx_major = 0;
  std::uint32_t arch = 0;
  std::uint32_t name_offset = 0;
  std::uint32_t name_bytes = 0;
  std::uint64_t flags = kLinux64;
  std::uint64_t reserved = 0;
  std::uint64_t uncompressed_bytes = 0;

  std::uint32_t options_offset = 72;
  std::uint32_t options_bytes = 0;
};
static_assert(sizeof(PtxHeaders) == 88);

// Appends at least one NUL, and as many as fill a multiple of eight bytes.
void append_padded(std::string& bytes, std::string_view text) { bytes.append(text).append(8 - text.size() % 8, '\0'); }

// Returns 9000 for PTX that starts with ".version 9.0".
int ptx_version(std::string_view ptx) {
  constexpr std::string_view directive = ".version ";
  const std::size_t start = ptx.find(directive);
  if (start == std::string_view::npos) return 0;
  ptx.remove_prefix(start + directive.size());
  return release_number(ptx.substr(0, ptx.find('\n')));
}

}  // namespace

std::string fat_binary_of_ptx(Arch arch, std::string_view ptx, std::string_view assembler_options) {
  std::string bytes(sizeof(PtxHeaders), '\0');
  append_padded(bytes, assembler_options);
  const std::size_t code_start = bytes.size();
  append_padded(bytes, ptx);

  const int version = ptx_version(ptx);
  PtxHeaders headers{.bytes_after_file_header = bytes.size() - PtxHeaders::kFileHeaderBytes,
                     .code_offset = static_cast<std::uint32_t>(code_start - PtxHeaders::kFileHeaderBytes),
                     .code_bytes = bytes.size() - code_start,
                     .ptx_minor = static_cast<std::uint16_t>(version % 1000 / 10),
                     .ptx_major = static_cast<std::uint16_t>(version / 1000),
                     .arch = static_cast<std::uint32_t>(arch.number),
                     .options_bytes = static_cast<std::uint32_t>(assembler_options.size())};
  if (is_debug(assembler_options)) headers.flags |= PtxHeaders::kDebug;
  if (arch.suffix != 0) headers.flags |= arch.suffix == 'a' ? PtxHeaders::kArchSpecific : PtxHeaders::kFamilySpecific;
  std::memcpy(bytes.data(), &headers, sizeof headers);
  return bytes;
}

FatBinaryMaker find_fat_binary_maker(int major, const std::vector<const Toolchain*>& toolchains) {
  std::string failures;
  for (const Toolchain* toolchain : toolchains) {
    for (const std::string& path : matching_paths(folder_of(toolchain->path), "libnvfatbin.so*")) {
      if (FatBinaryMaker maker = library_if_usable(path, major, failures)) return maker;
    }
  }
  ToolkitSearch search = ToolkitSearch::for_library("libnvfatbin");
  while (const auto path = search.next()) {
    if (FatBinaryMaker maker = library_if_usable(*path, major, failures)) return maker;
  }
  for (const Toolchain* toolchain : toolchains) {
    if (toolchain->release / 1000 < major) continue;
    // These lead to the toolkit's bin from lib, and from targets/x86_64-linux/lib.
    for (const char* place : {"../bin/fatbinary", "../../../bin/fatbinary"}) {
      const auto program = resolved_path(join_path(folder_of(toolchain->path), place));
      if (program) return std::bind_front(run_fatbinary, *program, toolchain->release / 1000);
    }
  }
  throw Error(ErrorKind::machine,
              fmt::format("a fat binary needs nvFatbin or fatbinary from CUDA {} or later, and neither was found{}",
                          major, failures),
              kHowToGetIt);
}

}  // namespace gpukern
