// A bundle is an SQLite database, followed by the XXH3-128 of all its bytes.
//
//   variants(id, label, record)                  record = sealed BundledVariant; the label is for people
//   choices(kernel, parameter, value, variants)  variants = sealed IndexRow; with an empty parameter and value, it
//   lists
//                                                all of the kernel's variants
//   standings(variant, record)                   record = sealed list of TuningInfo; from version 2, and then a row for
//                                                each variant or for none
//   blobs(name, content)                         an image, its details, or Dependencies
//
//   details = stored output without its image, [the assembler's options]; these only for PTX, and from version 3
//   sealed  = XXH3-128(the row's key, payload) payload
//   name    = XXH3-128(content)
//
// Values are coded as in base/codec.h. Every row is checked as it is read, so taking one variant costs the same in any
// size of bundle. Images are not compressed, since undoing that would take longer than the driver takes to load them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/action.h"
#include "base/digest.h"
#include "base/target.h"
#include "base/units.h"
#include "expr/value.h"

namespace gpukern {

constexpr std::int64_t kBundleApplicationId = 0x67706b62;  // "gpkb"
// A bundle has the lowest version that can hold it.
constexpr std::int64_t kPlainBundleVersion = 1;
constexpr std::int64_t kTunedBundleVersion = 2;
constexpr std::int64_t kBundleVersionWithOptions = 3;  // See tools/nvrtc/options/assembler_options.h.
constexpr std::size_t kBundlePageBytes = 4096;
constexpr std::uint64_t kMaxBundledBytes = 1792 * kMebibyte;  // SQLite allocates less than 2 GiB at once.

using DeclaredType = std::optional<ValueType>;

// Where an image came from: all that a cache needs in order to take it in.
struct Provenance {
  Digest key;
  Digest toolchain;
  Digest default_includes;
  std::string toolchain_version;
  bool is_uncacheable = false;

  static auto fields(auto& self) {
    return std::tie(self.key, self.toolchain, self.default_includes, self.toolchain_version, self.is_uncacheable);
  }
};

struct BundledImage {
  Target target;
  Provenance provenance;
  Digest image;
  Digest details;
  Digest dependencies;

  static auto fields(auto& self) {
    return std::tie(self.target, self.provenance, self.image, self.details, self.dependencies);
  }
};

// How a variant of a tuned kernel stands among the others, on one architecture.
struct TuningInfo {
  int arch = 0;                 // With any suffix.
  Digest problem;               // Equal for variants that do the same job.
  std::uint32_t position = 0;   // Of those, the first is the default.
  bool is_only_chosen = false;  // The manifest alone would not have built it, so it is no default.
  std::vector<std::pair<std::string, std::uint64_t>> wins;  // The devices and sizes that it was chosen for.

  static auto fields(auto& self) {
    return std::tie(self.arch, self.problem, self.position, self.is_only_chosen, self.wins);
  }
};

struct BundledVariant {
  std::string name;
  Params params;
  std::vector<DeclaredType> types;       // Of each parameter.
  std::vector<BundledImage> images;      // By target.
  std::vector<TuningInfo> tuning_infos;  // From a row of their own.

  // Null if it has none.
  const TuningInfo* tuning_info_on(Arch arch) const;

  // Returns the PTX that came from the same compile as a cubin, or the cubin that came with PTX; null if there is none.
  const BundledImage* twin_of(const BundledImage& image) const;

  // Whether it has an image for that architecture, with any suffix.
  bool is_built_for(int arch_number) const;

  static auto fields(auto& self) { return std::tie(self.name, self.params, self.types, self.images); }
};

// The variants in which a parameter has one value.
struct IndexRow {
  DeclaredType type;
  std::vector<std::int64_t> variants;  // Ascending.

  static auto fields(auto& self) { return std::tie(self.type, self.variants); }
};

// Whether filling a parameter of that type with either gives the same code: f32 and float as a dtype, 0x10 and 16 as an
// int, [1,2] and {1, 2}. Without a type, any but an array must be spelled alike.
bool means_the_same(const std::string& asked, const std::string& bundled, DeclaredType type);

// Of a row with this coded key.
std::string seal_row(std::string_view key, std::string_view payload);

}  // namespace gpukern
