#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "sandbox.h"

using namespace gpukern;

namespace {

Batch batch_of_four() {
  Batch batch;
  batch.add_input("k.cu").set("each", "W=1111,2222").set("arch", "80").set("arch", "90").add_option("-DUNUSED");
  return batch;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "the library warms what the tool does, and writes the same bundle") {
  write("k.cu", kernel("$W$"));
  std::mutex mutex;
  std::vector<std::string> lines;
  settings.set_log([&](gpukern_log_level /*level*/, std::string_view line) {
    const std::lock_guard lock(mutex);
    lines.emplace_back(line);
  });
  const Cache cache(settings);
  cache.warm(batch_of_four(), "library.gpkb");
  CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 4);
  CHECK(std::ranges::count_if(lines, [](const auto& line) { return has(line, "k[W=2222] for sm_90: compiled"); }) == 1);

  tool("warm k.cu --each W=1111,2222 --arch 80,90 -DUNUSED --no-compile -o tool.gpkb");
  CHECK(read("library.gpkb") == read("tool.gpkb"));

  cache.warm(batch_of_four());
  CHECK(cache.counter(GPUKERN_COUNTER_HITS) == 4);
  CHECK(cache.get(request_for(kernel("$W$")).set("W", 1111).add_define("UNUSED"), "compute_80").was_hit());
}

TEST_CASE_FIXTURE(Sandbox, "the shards of a batch are all of it, and a bundle of them can be imported") {
  write("k.cu", kernel("$W$"));
  const Cache cache(settings);
  Batch shards;
  for (std::size_t index = 0; index < 2; ++index) {
    const std::string bundle = std::to_string(index) + ".gpkb";
    cache.warm(batch_of_four().set_shard(index, 2), bundle);
    CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 2 * (index + 1));
    shards.add_input(bundle);
  }

  const Cache other(settings.set("cache-dir", "other").set("no-compile", "1"));
  check_fails(GPUKERN_ERROR_MISS, "4 results are lacking; k[W=1111] for sm_80 is not in the cache",
              [&] { other.warm(batch_of_four()); });
  CHECK(other.counter(GPUKERN_COUNTER_MISSES) == 4);
  other.warm(shards);
  other.warm(batch_of_four());
}

TEST_CASE_FIXTURE(Sandbox, "a variant that fails stops no other, but fails the warm and leaves no bundle") {
  write("k.cu", kernel("$W$"));
  const Cache cache(settings);
  check_fails(GPUKERN_ERROR_KERNEL, "identifier \"nothing\" is undefined",
              [&] { cache.warm(Batch().add_input("k.cu").set("each", "W=1,nothing,3"), "app.gpkb"); });
  CHECK(cache.counter(GPUKERN_COUNTER_COMPILES) == 2);
  CHECK(cache.counter(GPUKERN_COUNTER_FAILURES) == 1);
  CHECK(!std::filesystem::exists("app.gpkb"));
}

TEST_CASE_FIXTURE(Sandbox, "a mistake in a batch, or a cache that cannot take it, is an error") {
  write("k.cu", kernel("$W$"));
  write("file", "");
  check_fails(GPUKERN_ERROR_INPUT, "did you mean arch?", [] { Batch().set("arhc", "80"); });
  check_fails(GPUKERN_ERROR_INPUT, "--device-only cannot be 'maybe'", [] { Batch().set("device-only", "maybe"); });
  check_fails(GPUKERN_ERROR_INPUT, "I from 0 to N-1", [] { Batch().set_shard(2, 2); });
  check_fails(GPUKERN_ERROR_INPUT, "must end in .gpkb", [&] { Cache(settings).warm(batch_of_four(), "app.zip"); });
  check_fails(GPUKERN_ERROR_MACHINE, "the cache cannot be written",
              [&] { Cache(settings.set("cache-dir", "file/cache")).warm(batch_of_four()); });
}

TEST_CASE("a batch refuses an empty value, as the command does") {
  check_fails(GPUKERN_ERROR_INPUT, "the value of emit is empty", [] { Batch().set("emit", ""); });
}

TEST_CASE_FIXTURE(Sandbox, "a warm under make installs no signal handler") {
  write("k.cu", kernel("$W$"));
  REQUIRE(mkfifo("jobs", S_IRWXU) == 0);
  setenv("MAKEFLAGS", "-j2 --jobserver-auth=fifo:jobs", 1);
  const auto before = std::signal(SIGHUP, SIG_DFL);
  Cache(settings).warm(batch_of_four());
  CHECK((std::signal(SIGHUP, before) == SIG_DFL));
  unsetenv("MAKEFLAGS");
}

TEST_CASE_FIXTURE(Sandbox, "a bundle's listing has each image with its name, its values and its code") {
  write("k.cu", kernel("$W$"));
  tool("warm k.cu --each W=1111,2222 --arch 80 -o app.gpkb");
  const Listing listing(Bundle("app.gpkb"));
  const Cache cache(settings);

  std::set<std::string> listed;
  for (std::size_t index = 0; index < listing.size(); ++index) {
    const Result result = listing[index];
    REQUIRE(result.param_keys() == std::vector<std::string>{"W"});
    listed.insert(result.name() + " " + result.param("W") + " " + result.arch());
    CHECK(result.image() == cache.get(request_for(kernel(result.param("W"))), result.arch()).image());
    CHECK(result.kernel_symbols() == std::vector<std::string>{"k"});
  }
  CHECK(listed == std::set<std::string>{"k 1111 compute_80", "k 1111 sm_80", "k 2222 compute_80", "k 2222 sm_80"});
  check_fails(GPUKERN_ERROR_INPUT, "there is no image 4, as the bundle has 4", [&] { return listing[4]; });

  std::string bytes = read("app.gpkb");
  bytes[bytes.rfind("2222")] = '3';
  check_fails(GPUKERN_ERROR_INPUT, "is damaged", [&] { Listing(Bundle(bytes.data(), bytes.size())).size(); });
}
