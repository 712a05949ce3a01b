#include "base/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace gpukern {

Descriptor::~Descriptor() {
  const int reason = errno;
  close();
  errno = reason;
}

Descriptor Descriptor::open(const std::string& path, int flags) {
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666));
}

std::optional<std::string> Descriptor::read_all(std::uint64_t limit, std::uint64_t expected) const {
  std::string bytes(std::min(expected, limit) + 1, '\0');
  std::size_t filled = 0;
  while (filled <= limit) {
    if (filled == bytes.size()) bytes.resize(std::min<std::uint64_t>(2 * filled + 4096, limit + 1));
    const ssize_t count = TEMP_FAILURE_RETRY(::read(number_, bytes.data() + filled, bytes.size() - filled));
    if (count < 0) return std::nullopt;
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(number_, bytes.data(), bytes.size()));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool Descriptor::close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

std::string last_system_error() { return std::generic_category().message(errno); }

Descriptor above_standard_streams(Descriptor low) {
  if (!low || low.number() > STDERR_FILENO) return low;
  return Descriptor(::fcntl(low.number(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

}  // namespace gpukern
