// A family is all the variants of one kernel. It is described by recipes, which are laid over each other.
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

// The text of a source file or an in-memory header. It is read once and shared by all variants.
struct SourceFile {
  std::string path;  // This is absolute, or empty for standard input.
  Digest digest;
  Template text;

  // Reads the file, or standard input if `path` is "-". Throws an input error, which calls the file by its `role`:
  // "source" or "header".
  static std::shared_ptr<const SourceFile> read(const std::string& path, std::string_view role);

  // Returns what read() would if the file at `path` held `bytes`.
  static std::shared_ptr<const SourceFile> of(const std::string& path, std::string bytes);
};

// A further unit of a program that is linked. It has either a source or a compiled file.
struct LinkedFile {
  std::string path;  // This is absolute.
  std::shared_ptr<const SourceFile> source;
  std::shared_ptr<const CompiledFile> compiled;

  // The file's extension or its first bytes tell which it is. Both throw an input error for a bad file.
  static LinkedFile read(const std::string& path);
  static LinkedFile of(const std::string& path, std::string bytes);
};

// Compiler options that were given in one place, such as a manifest's field or the command line.
struct OptionWords {
  std::vector<Template> words;
  std::string folder;  // Their relative paths start from here.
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
  VirtualArchs virtual_archs;

  std::optional<std::vector<LinkedFile>> link;  // If this is set, the program is linked, even from `sources` alone.
  std::optional<bool> lto;
  std::vector<Template> link_options;

  std::vector<Parameter> params;
  std::vector<Row> rows;
  std::vector<Expression> where;
  std::optional<Expression> arch_specific;  // Where this holds, a variant is built for 90a in place of 90.
  Budget budget;
  std::shared_ptr<const Launch> launch;

  // Lays `layers` over each other, the lowest first, and keeps only the parameters that are wanted. Options, names,
  // units and conditions add up. Headers, parameters and the budget's ceilings are replaced by name. The rest is
  // replaced whole.
  static Recipe of_layers(const std::vector<const Recipe*>& layers,
                          const std::function<bool(const Parameter&)>& is_wanted);

  bool is_link() const { return link || lto.value_or(false); }
  bool has_code() const { return !sources.empty() || (link && !link->empty()); }

  // Returns the id of the tool that compiles it.
  std::string_view tool() const;

  // Adds to `keys` the names that the recipe's placeholders, conditions and launch use.
  void collect_keys(std::set<std::string>& keys) const;

  // Adds to `uses` how many places each of its names fills in the recipe's texts, and returns the size of the text
  // around those places. That gives the size of any variant without filling it. Throws an input error if the text
  // around them is already too large.
  TextTotal count_uses(KeyUses& uses) const;
};

// All the variants of one program: a manifest's kernel, or a source file named on the command line.
struct Family {
  struct Layer {
    std::shared_ptr<const Recipe> recipe;
    std::optional<ArchList> only_for;
    bool is_shared = false;  // Other families have it too, and each takes only the parameters that it uses.
  };

  std::string name;
  std::string manifest;          // This is the manifest's absolute path. It is empty for a source file.
  std::optional<ArchList> arch;  // If this is set, the kernel is built only for these architectures.
  std::vector<Layer> layers;     // The lowest comes first.

  // Returns for each layer whether it applies to `target`. Architectures with the same layers have the same recipe.
  std::vector<bool> layers_for(Arch target) const;
  std::vector<const Recipe*> recipes_in(const std::vector<bool>& chosen_layers) const;

  // Returns the chosen layers as one recipe, without the parameters and the values in rows that the family never uses.
  Recipe recipe_of(const std::vector<bool>& chosen_layers) const;

  // Returns the id of the tool that compiles it, on the architectures that have no recipe of their own.
  std::string_view tool() const;

  // These return whether the kernel has a launch, and whether it is linked, on any architecture.
  bool has_launch() const;
  bool is_link() const;

  // Returns the names that the family uses in a placeholder or an expression, on any architecture.
  std::set<std::string> used_keys() const;
};

// Throws an input error if `recipe` has a parameter or a value in a row whose name is not in `used`. Macros are exempt.
void refuse_unused_keys(const Recipe& recipe, const std::set<std::string>& used);

}  // namespace gpukern
