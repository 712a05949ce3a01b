#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/action.h"
#include "base/source_text.h"
#include "bundle/bundle.h"
#include "manifest/family.h"

namespace gpukern {

// One job in the words of parameters that only a kernel's launch uses. Variants that differ in these have equal code.
struct ProblemSpellings {
  struct Exact {
    Params values;
    std::optional<std::uint64_t> size;  // If the values describe the job only at one size.
  };

  std::vector<Exact> exact;  // A choice for one of these comes before any other; the first is tried first.
  Params usual;              // The manifest's own values.
};

// One variant as an application asks for it, for a target that is not yet known. Everything here throws input errors.
class Query {
 public:
  // It is made of strings, and has no source yet.
  Query() = default;

  // `manifest` may be builtin:NAME. `kernel` may be empty if there is only one.
  static Query of_manifest(const std::string& manifest, const std::string& kernel);
  static Query of_bundle(std::shared_ptr<const Bundle> bundle, const std::string& kernel);

  // As --set.
  void set(const std::string& key, std::string_view value);

  // The problem size, as a launch counts it. The tuned choice for the nearest size is used.
  void set_size(std::uint64_t size) { size_ = size; }

  // Values that were set already hold.
  void describe_problem(ProblemSpellings spellings);

  // What is laid over the manifest's kernel, as a command line is. A bundle's kernel has none. The functions
  // that add to it, like set, refuse a text that takes the sum of them all past the limit, and then change nothing.
  Recipe& recipe();
  void add_source(const std::string& path, std::string text);
  void add_header(const std::string& name, std::string text);
  void add_option(const std::string& word);
  void add_name(std::string expression);

  const std::string& name() const { return family_.name; }
  const Params& values() const { return values_; }
  std::optional<std::uint64_t> size() const { return size_; }
  const ProblemSpellings& job() const { return job_; }
  const Bundle* bundle() const { return bundle_.get(); }

  // The manifest's kernel: as it was read, and with all that was set and added laid over it.
  const Family& declared() const { return family_; }
  Family family() const;

  // For any other than a bundle's. The first gives nothing where the manifest's `arch` or `where` rules the target out.
  std::optional<Request> request_if_built(Target target) const;
  Request request(Target target) const;

 private:
  Family family_;
  Recipe top_;
  Params values_;
  TextTotal texts_;  // Of those two.
  std::optional<std::uint64_t> size_;
  ProblemSpellings job_;
  std::shared_ptr<const Bundle> bundle_;
};

// The error for values that leave several variants, of which these are two.
Error several_variants(const std::string& name, const Params& one, const Params& another);

}  // namespace gpukern
