#include "cli/commands.h"
#include "cli/listings.h"

namespace gpukern {

Command cache_command(Invocation& invocation) {
  const auto stats = [&invocation] {
    print_cache_size(invocation.console, invocation.backend());
    return 0;
  };
  const std::string examples = "Example:\n  gpukern cache stats";
  return {.name = "cache",
          .summary = "Look after the cache",
          .examples = examples,
          .subcommands = {
              {.name = "stats", .summary = "Count the cache's entries and bytes", .examples = examples, .run = stats}}};
}

}  // namespace gpukern
