#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/origin.h"
#include "spec/launch.h"
#include "spec/options.h"
#include "spec/parameter.h"
#include "spec/template.h"
#include "util/digest.h"
#include "util/text_total.h"

namespace gpukern {

// A source or in-memory header, read once and shared by all variants.
struct SourceFile {
  std::string path;  // Absolute; empty for standard input.
  Digest digest;
  Template text;

  // `path` may be "-". `role` is "source" or "header". Throws an input error.
  static std::shared_ptr<const SourceFile> read(const std::string& path, std::string_view role);

  // As if the file at `path` held `bytes`.
  static std::shared_ptr<const SourceFile> of(const std::string& path, std::string bytes);
};

// Compiler options from one place.
struct OptionWords {
  std::vector<Template> words;
  std::string folder;  // Where their relative paths start.
  std::string place;
};

// What to compile, with its placeholders still in it. A recipe may be partial: a manifest's defaults, a kernel, an
// override for some architectures and the command line are each one, and are laid over each other.
struct Recipe {
  std::vector<std::shared_ptr<const SourceFile>> sources;
  std::map<std::string, std::shared_ptr<const SourceFile>> headers;
  std::vector<OptionWords> options;
  std::vector<Template> names;
  std::optional<OptLevel> opt;
  std::optional<bool> default_includes;
  std::optional<bool> device_only;

  std::vector<Parameter> params;
  std::vector<Row> rows;
  std::vector<Expression> where;
  std::optional<Expression> arch_specific;  // Where it holds, the variant is built for 90a in place of 90.
  Budget budget;
  std::shared_ptr<const Launch> launch;

  // Lays `layers` over each other, the lowest first, with only the parameters that are wanted. Options, names and
  // conditions add up. Headers, parameters and ceilings are replaced by name. The rest is replaced.
  static Recipe of_layers(const std::vector<const Recipe*>& layers,
                          const std::function<bool(const Parameter&)>& is_wanted);

  // Adds the names in its placeholders and conditions.
  void collect_keys(std::set<std::string>& keys) const;

  // Adds to `uses` the places that its keys fill in all the recipe's texts, and returns the sum of the text around
  // them. That gives the size of any variant without filling it. Throws an input error if the sum alone is too large.
  TextTotal count_uses(KeyUses& uses) const;
};

}  // namespace gpukern
