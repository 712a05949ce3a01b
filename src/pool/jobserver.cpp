#include "pool/jobserver.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "util/strings.h"

namespace gpukern {
namespace {

std::optional<ino_t> pipe_at(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? std::optional(status.st_ino) : std::nullopt;
}

// `address` is "fifo:PATH", or two descriptors as in "3,4". Those may since have been closed and used for other files.
// The pipe is opened afresh, because O_NONBLOCK on the inherited one would reach make's other clients.
Descriptor open_pipe(std::string_view address) {
  std::string path(address.substr(address.find(':') + 1));
  if (!address.starts_with("fifo:")) {
    const std::vector<std::string_view> ends = split(address, ",");
    const auto path_of = [](std::string_view end) { return fmt::format("/proc/self/fd/{}", end); };
    path = path_of(ends.front());
    if (ends.size() != 2 || pipe_at(path) != pipe_at(path_of(ends.back()))) return Descriptor();
  }
  return pipe_at(path) ? Descriptor::open(path, O_RDWR | O_NONBLOCK) : Descriptor();
}

}  // namespace

Jobserver::Jobserver(std::string_view makeflags) {
  std::string_view address;
  for (std::string_view word : split(makeflags, " ")) {
    if (word == "--") break;  // Variables follow.
    if (consume_prefix(word, "--jobserver-auth=") || consume_prefix(word, "--jobserver-fds=")) address = word;
  }
  if (!address.empty()) pipe_ = open_pipe(address);
}

void Jobserver::lock() {
  // The wait is short, since our own job comes free with no word on the pipe.
  pollfd token{pipe_.number(), POLLIN, 0};
  while (pipe_ && !try_lock()) ::poll(&token, 1, 20);
}

bool Jobserver::try_lock() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(own_job_is_free_, false)) return true;
  char token = 0;
  if (::read(pipe_.number(), &token, 1) != 1) return false;
  tokens_ += token;
  return true;
}

void Jobserver::unlock() {
  const std::lock_guard lock(mutex_);
  if (tokens_.empty()) {
    own_job_is_free_ = true;
    return;
  }
  pipe_.write_all({&tokens_.back(), 1});
  tokens_.pop_back();
}

}  // namespace gpukern
