#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/fork.h"
#include "base/mapped_file.h"
#include "base/outcome.h"
#include "bundle/format.h"

namespace gpukern {

// An open bundle. Damage is an input error from whichever call meets it. Safe to call from many threads, and after
// fork. Once its file is overwritten in place, every search is an input error. A file that is replaced by another or
// removed goes on serving.
class Bundle {
 public:
  explicit Bundle(const std::string& path);

  // Read in place, so `bytes` must outlive it. `name` stands for it in errors.
  Bundle(std::string_view bytes, std::string name);
  ~Bundle();

  const std::string& name() const { return name_; }

  // Whether any variant has a tuning_info.
  bool is_tuned() const { return is_tuned_; }

  // Checks every byte first.
  std::vector<BundledVariant> variants() const;

  // Each kernel with each value of each parameter, and once with both empty. Quick, as only the index is read,
  // unchecked.
  std::vector<std::array<std::string, 3>> index() const;

  // The variants of `kernel` that have these values. Throws if there are none: an input error for an unknown name, and
  // a miss for values that were not bundled.
  std::vector<BundledVariant> find(const std::string& kernel, const Params& values) const;

  Output output(const BundledImage& image) const;
  Dependencies dependencies(const BundledImage& image) const;

  // Returns the options for the variant's image `ptx`, or nothing if a bundle from before version 3 cannot tell them.
  std::optional<std::string> assembler_options(const BundledVariant& variant, const BundledImage& ptx) const;

 private:
  class Reader;

  template <typename Read>
  auto reading(Read read) const;
  void open();
  void refuse_if_overwritten() const;
  void verify_every_byte() const;
  Error damaged(const std::string& how) const;
  Error nothing_found(const std::string& kernel, const Params& values) const;

  std::string name_;
  std::optional<MappedFile> file_;
  std::string_view bytes_;
  std::string checksum_;  // As it was when the bundle was opened.
  bool is_tuned_ = false;
  PerProcess<Reader> reader_;
  mutable std::atomic<bool> is_verified_ = false;
};

}  // namespace gpukern
