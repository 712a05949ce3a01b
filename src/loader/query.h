// A query is how an application says which variant it wants.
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

// The ways to spell one problem with parameters that only a kernel's launch uses, such as the M, N and K of a matrix
// product. Variants that differ only in those have equal code, so a choice for any spelling can serve.
struct ProblemSpellings {
  struct Exact {
    Params values;
    std::optional<std::uint64_t> size;  // This is set if the values describe the problem only at one size.
  };

  std::vector<Exact> exact;  // A choice for one of these comes before any other. They are tried in order.
  Params usual;              // These are the manifest's own values.
};

// One variant as an application asks for it, before the target is known. Its functions throw an input error for any
// mistake.
class Query {
 public:
  // Makes a query with no source, which is then built from strings.
  Query() = default;

  // `manifest` may be builtin:NAME. `kernel` may be empty if the manifest has only one.
  static Query of_manifest(const std::string& manifest, const std::string& kernel);
  static Query of_bundle(std::shared_ptr<const Bundle> bundle, const std::string& kernel);

  // Gives a parameter its value, as --set does.
  void set(const std::string& key, std::string_view value);

  // Sets the problem size, as a launch counts it. The choice for the nearest size is then used.
  void set_size(std::uint64_t size) { size_ = size; }

  // Says under which spellings to look for a choice. A parameter that was set already keeps its value.
  void describe_problem(ProblemSpellings spellings);

  // Returns the recipe that is laid over the manifest's kernel, as a command line is. Throws for a bundle's kernel,
  // which has none.
  Recipe& recipe();

  // These add to that recipe. Like set(), they refuse a text that takes the sum of all texts past the limit, and then
  // change nothing.
  void add_source(const std::string& path, std::string text);
  void add_header(const std::string& name, std::string text);
  void add_option(const std::string& word);
  void add_name(std::string expression);
  void add_unit(LinkedFile unit);
  void add_link_option(const std::string& word);

  const std::string& name() const { return family_.name; }
  const Params& values() const { return values_; }
  std::optional<std::uint64_t> size() const { return size_; }
  const ProblemSpellings& problem() const { return problem_; }
  const Bundle* bundle() const { return bundle_.get(); }

  // declared() returns the manifest's kernel as it was read. family() lays over it all that was set and added.
  const Family& declared() const { return family_; }
  Family family() const;

  // These build the request for a target, and are not for a bundle's kernel. If the manifest's `arch` or `where` rules
  // the target out, the first returns nothing and the second throws.
  std::optional<Request> request_if_built(Target target) const;
  Request request(Target target) const;

 private:
  Family family_;
  Recipe top_;
  Params values_;
  TextTotal texts_;  // This is the size of the texts in `top_` and `values_`.
  std::optional<std::uint64_t> size_;
  ProblemSpellings problem_;
  std::shared_ptr<const Bundle> bundle_;
};

// Returns the error for a query that fits several variants. `one` and `another` are two of them.
Error several_variants(const std::string& name, const Params& one, const Params& another);

}  // namespace gpukern
