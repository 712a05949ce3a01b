// For fleet_speed.py: adds entries to a cache without compiling. Usage: fill_cache FOLDER COUNT
#include <fmt/core.h>

#include "base/outcome.h"
#include "base/strings.h"
#include "cache/cache.h"
#include "cache/local/disk_storage.h"
#include "cache/local/ledger.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace gpukern;
  if (argc != 3) return 2;
  DiskStorage storage(argv[1]);
  Cache cache(storage, Cache::Notes::kept);
  const Digest dependencies = cache.write_blob(Dependencies{});
  for (std::int64_t left = parse_integer(argv[2]).value_or(0); left > 0; --left) {
    Encoder output;
    put_stored_output(output, {.image = fmt::format("// Filler {}\n", left) + std::string(2000, ' ')});
    cache.write_entry(digest_of_fields("filler", left),
                      {.name = "filler",
                       .candidates = {{.dependencies = dependencies, .output = cache.keep_content(output.take())}}});
  }
  Ledger(storage.folder()).append({.bytes = storage.take_growth()});
}
