#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <string>

#include "sandbox.h"

using namespace gpukern;

TEST_CASE_FIXTURE(Sandbox, "an open bundle serves until its file is overwritten in place, and then says so") {
  write("k.cu", kernel("$W$"));
  tool("warm k.cu --set W=1111 -o app.gpkb");
  tool("warm k.cu --set W=2222 -o new.gpkb");
  const Cache cache(settings);
  const Request request = Request::from_bundle(Bundle("app.gpkb"), "k");
  const auto is_served = [&] { return has(cache.get(request, "compute_75").image(), "1111"); };
  // A file's time goes by the kernel's tick, so this also keeps the next write from sharing it.
  std::filesystem::last_write_time("app.gpkb", std::filesystem::last_write_time("app.gpkb") - std::chrono::hours(1));
  CHECK(is_served());

  SUBCASE("renamed over") {
    std::filesystem::rename("new.gpkb", "app.gpkb");
    CHECK(is_served());
  }
  SUBCASE("overwritten with as many bytes") {
    REQUIRE(read("new.gpkb").size() == read("app.gpkb").size());
    write("app.gpkb", read("new.gpkb"));
    check_fails(GPUKERN_ERROR_INPUT, "app.gpkb was overwritten", is_served);
  }
  SUBCASE("renamed away, and then emptied") {
    std::filesystem::rename("app.gpkb", "old.gpkb");
    write("old.gpkb", "");
    check_fails(GPUKERN_ERROR_INPUT, "app.gpkb was overwritten", is_served);
  }
  SUBCASE("emptied") {
    write("app.gpkb", "");
    check_fails(GPUKERN_ERROR_INPUT, "app.gpkb was overwritten", is_served);
  }
}

TEST_CASE_FIXTURE(Sandbox, "a bundle that has no name, and its listing, notice that the file is emptied") {
  write("k.cu", kernel("1"));
  tool("warm k.cu -o app.gpkb");
  const int file = memfd_create("bundle", MFD_CLOEXEC);
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  write(path, read("app.gpkb"));
  const Bundle bundle(path);
  const Listing listing(bundle);
  CHECK(listing[0].name() == "k");

  REQUIRE(ftruncate(file, 0) == 0);
  check_fails(GPUKERN_ERROR_INPUT, "was overwritten", [&] { return listing[0]; });
  check_fails(GPUKERN_ERROR_INPUT, "was overwritten",
              [&] { Cache(settings).get(Request::from_bundle(bundle, "k"), "compute_75"); });
  close(file);
}
