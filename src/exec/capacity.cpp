#include "exec/capacity.h"

#include <algorithm>
#include <limits>

#include "base/files.h"
#include "base/paths.h"
#include "base/strings.h"
#include "base/units.h"

namespace gpukern {
namespace {

// This is what a worker needs for a kernel that includes large headers, with room to spare.
constexpr std::int64_t kWorkerBytes = 512 * kMebibyte;

constexpr std::int64_t kUnlimited = std::numeric_limits<unsigned>::max();

std::string text_of(const std::string& folder, std::string_view name) {
  return try_read_file(join_path(folder, name), kMebibyte).value_or("");
}

// A limit that is absent, "max" or -1 is none.
std::int64_t workers_by_memory(std::string_view bytes) {
  const std::int64_t limit = parse_integer(trim(bytes)).value_or(-1);
  return limit < 0 ? kUnlimited : limit / kWorkerBytes;
}

std::int64_t workers_by_quota(std::string_view quota, std::string_view period) {
  const std::int64_t time = parse_integer(trim(quota)).value_or(0);
  const std::int64_t of_every = parse_integer(trim(period)).value_or(0);
  return time <= 0 || of_every <= 0 ? kUnlimited : (time - 1) / of_every + 1;
}

std::int64_t workers_in_cgroup(const std::string& folder) {
  const std::string cpu = text_of(folder, "cpu.max");
  return std::min({workers_by_quota(split(cpu, " ").front(), split(cpu, " ").back()),
                   workers_by_quota(text_of(folder, "cpu.cfs_quota_us"), text_of(folder, "cpu.cfs_period_us")),
                   workers_by_memory(text_of(folder, "memory.max")), workers_by_memory(text_of(folder, "memory.high")),
                   workers_by_memory(text_of(folder, "memory.limit_in_bytes"))});
}

std::int64_t workers_in_free_memory(const std::string& root) {
  const std::string memory = text_of(root, "proc/meminfo");
  for (std::string_view line : lines_of(memory)) {
    if (!consume_prefix(line, "MemAvailable:")) continue;
    if (const auto bytes = parse_size(line)) return static_cast<std::int64_t>(*bytes) / kWorkerBytes;
  }
  return kUnlimited;
}

}  // namespace

unsigned affordable_workers(const std::string& root) {
  std::int64_t workers = workers_in_free_memory(root);
  const std::string memberships = text_of(root, "proc/self/cgroup");
  for (const std::string_view line : lines_of(memberships)) {
    // A line is ID:CONTROLLERS:PATH, with no controllers in version 2.
    const std::vector<std::string_view> fields = split(line, ":");
    if (fields.size() < 3) continue;
    const std::string mount = join_path(root, "sys/fs/cgroup/").append(fields[1]);
    // A container may see its own cgroup as the top, and none of the folders on this path.
    for (std::string_view path = line.substr(fields[0].size() + fields[1].size() + 2);;) {
      workers = std::min(workers, workers_in_cgroup(mount + std::string(path)));
      if (!contains(path, "/")) break;
      path = path.substr(0, path.rfind('/'));
    }
  }
  return static_cast<unsigned>(std::clamp<std::int64_t>(workers, 1, kUnlimited));
}

unsigned jobs_at_once(const WorkerSettings& settings) {
  return settings.jobs_were_chosen ? settings.jobs : std::min(settings.jobs, affordable_workers());
}

}  // namespace gpukern
