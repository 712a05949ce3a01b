#include "exec/capacity.h"

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/files.h"
#include "base/paths.h"

namespace gpukern {
namespace {

unsigned workers_with(std::map<std::string, std::string> files) {
  std::string root = std::filesystem::temp_directory_path() / "gpukern-capacity-XXXXXX";
  REQUIRE(::mkdtemp(root.data()) != nullptr);
  files.try_emplace("proc/meminfo", "MemTotal:       99999999 kB\nMemAvailable:   33554432 kB\n");
  for (const auto& [path, text] : files) replace_file(join_path(root, path), text, ErrorKind::machine);
  const unsigned workers = affordable_workers(root);
  std::filesystem::remove_all(root);
  return workers;
}

}  // namespace

TEST_CASE("free memory bounds the workers, but leaves one") {
  CHECK(workers_with({}) == 64);
  CHECK(workers_with({{"proc/meminfo", "MemAvailable:   1000 kB\n"}}) == 1);
}

TEST_CASE("a cgroup of version 2 bounds the workers, and so do those above it") {
  const std::pair<const std::string, std::string> member{"proc/self/cgroup", "0::/job/step\n"};
  CHECK(workers_with({member, {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"}}) == 64);
  CHECK(workers_with({member, {"sys/fs/cgroup/job/step/cpu.max", "250000 100000\n"}}) == 3);
  CHECK(workers_with({member, {"sys/fs/cgroup/job/memory.max", "2147483648\n"}}) == 4);
  CHECK(workers_with({member, {"sys/fs/cgroup/memory.max", "1073741824\n"}}) == 2);
}

TEST_CASE("a cgroup of version 1 bounds the workers") {
  const std::pair<const std::string, std::string> member{"proc/self/cgroup", "4:memory:/job\n2:cpu,cpuacct:/\n"};
  CHECK(workers_with({member, {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n"}}) == 64);
  CHECK(workers_with({member, {"sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3221225472\n"}}) == 6);
  CHECK(workers_with({member,
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                      {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 2);
}

}  // namespace gpukern
