#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spec/arch_list.h"
#include "spec/recipe.h"

namespace gpukern {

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
