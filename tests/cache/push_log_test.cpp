#include "cache/push_log.h"

#include <doctest/doctest.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "cache/local/trim.h"
#include "seeded.h"

namespace gpukern {
namespace {

constexpr Digest kKey{{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}};

Entry entry_with(const Digest& dependencies, const Digest& output = {}) {
  return {.name = "k", .candidates = {{.dependencies = dependencies, .output = output}}};
}

// A server with GET and PUT alone. Others may act before each request, and may leave a PUT of theirs on its way.
struct Server : Storage {
  std::optional<std::string> get(Section section, const Digest& name) const override {
    before_request();
    const auto found = files.find({section, name});
    return found == files.end() ? std::nullopt : std::optional(found->second);
  }
  void put(Section section, const Digest& name, std::string_view bytes) override {
    before_request();
    const auto write = [this, section, name, copy = std::string(bytes)] { files[{section, name}] = copy; };
    if (!stalls()) return write();
    late_writes.emplace_back(write);
    throw Error(ErrorKind::machine, "it timed out");
  }
  std::vector<StoredFile> list(Section /*section*/, std::string_view /*hex_prefix*/) const override { return {}; }
  Lock lock(const Digest& /*name*/, Seconds /*patience*/) override { return Lock(); }

  std::function<void()> before_request = [] {};
  std::function<bool()> stalls = [] { return false; };
  std::vector<std::function<void()>> late_writes;
  std::map<std::pair<Section, Digest>, std::string> files;
};

// A folder in which something happens just after a trim has read an entry.
struct BusyFolder : DiskStorage {
  explicit BusyFolder(std::string path = "/tmp/gpukern-test-XXXXXX") : DiskStorage(::mkdtemp(path.data())) {}
  ~BusyFolder() override { std::filesystem::remove_all(std::filesystem::path(folder()).parent_path()); }

  std::optional<std::string> get(Section section, const Digest& name) const override {
    auto bytes = DiskStorage::get(section, name);
    if (section == Section::entries && meanwhile) std::exchange(meanwhile, {})();
    return bytes;
  }

  mutable std::function<void()> meanwhile;
};

}  // namespace

TEST_CASE("no pusher that has finished loses its candidate, however the others' requests fall") {
  int rescued = 0;
  for (int seed = 0; seed < 150; ++seed) {
    Seeded random(seed);
    Server server;
    Cache cache(server, Cache::Notes::dropped);
    std::vector<Candidate> finished;
    int pushers = 0;
    const auto push = [&] {
      const Entry entry = entry_with(digest_of_fields(++pushers));
      try {
        push_entry(cache, kKey, entry);
        finished.push_back(entry.candidates.front());
      } catch (const Error& error) {
        CHECK(error.cause() == "it timed out");
      }
    };
    server.stalls = [&] { return random.below(8) == 0; };
    server.before_request = [&] {
      if (pushers < 6 && random.below(10) == 0) push();
      if (server.late_writes.empty() || random.below(20) != 0) return;
      server.late_writes.back()();
      server.late_writes.pop_back();
    };
    while (pushers < 6) push();
    for (const auto& write : std::exchange(server.late_writes, {})) write();

    const Entry whole = read_with_log(cache, kKey).value_or(Entry{});
    for (const Candidate& candidate : finished) {
      CHECK_MESSAGE(whole.has(candidate), "seed ", seed);
      if (!cache.read_entry(kKey).value_or(Entry{}).has(candidate)) ++rescued;
    }
  }
  CHECK(rescued > 0);
}

TEST_CASE("the files of a push log keep their names and bytes") {
  Server server;
  Cache cache(server, Cache::Notes::dropped);
  for (int push = 0; push < 2; ++push) push_entry(cache, kKey, entry_with(digest_of_fields(push)));
  std::string paths;
  for (const auto& [place, bytes] : server.files) paths += stored_path(place.first, place.second) + "\n";
  CHECK(paths ==
        "entries/01/02030405060708090a0b0c0d0e0f10\n"
        "pushes/01/02030405060708090a0b0c00000000\n"
        "pushes/01/02030405060708090a0b0c00000001\n"
        "pushes/01/02030405060708090a0b0c00000002\n"
        "pushes/01/02030405060708090a0b0c00000003\n"
        "pushes/01/02030405060708090a0b0c00000004\n");
  CHECK(Digest::of(server.files.rbegin()->second).hex() == "610a2c9eb473313d613d445e9a282987");
}

TEST_CASE("a trim spares what is pushed after its scan, by a writer that takes no lock") {
  BusyFolder folder;
  Cache cache(folder, Cache::Notes::dropped);
  const Digest shared = cache.keep_content("shared");
  const Digest early = cache.keep_content("sent before its entry");
  cache.write_entry(kKey, entry_with(shared, cache.keep_content("old")));
  std::filesystem::last_write_time(folder.path_of(Section::entries, kKey),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::hours(48));

  Digest pushed = kKey;
  SUBCASE("under the key that it would evict") {}
  SUBCASE("under another key") { pushed = Digest::of("another"); }
  folder.meanwhile = [&] { cache.write_entry(pushed, entry_with(shared, early)); };
  trim_cache(folder, {.max_idle = std::chrono::hours(24)}, folder.hold_off_writers(kTrimPatience));

  CHECK(cache.is_intact(Section::entries, pushed));
  CHECK(cache.is_intact(Section::entries, kKey) == (pushed == kKey));
  CHECK(cache.is_intact(Section::blobs, shared));
  CHECK(cache.is_intact(Section::blobs, early));
}

}  // namespace gpukern
