#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backend/arch_list.h"
#include "backend/request.h"
#include "base/digest.h"
#include "base/source_text.h"
#include "expr/template.h"
#include "manifest/launch/launch.h"
#include "manifest/parameter.h"
#include "tools/nvrtc/options/option_set.h"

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
  std::optional<nvrtc::OptLevel> opt;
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

// All the variants of one program: a manifest's kernel, or a source file named on the command line.
struct Family {
  struct Layer {
    std::shared_ptr<const Recipe> recipe;
    std::optional<ArchList> only_for;
    bool is_shared = false;  // With other families, each of which takes only the parameters that it uses.
  };

  std::string name;
  std::string manifest;  // Its absolute path; empty for a source file.
  std::optional<ArchList> arch;
  std::vector<Layer> layers;  // The lowest first.

  // Which layers count for `target`. Architectures with equal answers have equal recipes.
  std::vector<bool> layers_for(Arch target) const;
  std::vector<const Recipe*> recipes_in(const std::vector<bool>& chosen_layers) const;

  // Those layers as one recipe, without the parameters and the keys of rows that the family never uses.
  Recipe recipe_of(const std::vector<bool>& chosen_layers) const;

  // On any architecture.
  bool has_launch() const;

  // The keys that it uses on any architecture, in a placeholder or an expression.
  std::set<std::string> used_keys() const;
};

// Throws an input error for a key of `recipe` that is not among `used`.
void refuse_unused_keys(const Recipe& recipe, const std::set<std::string>& used);

}  // namespace gpukern
