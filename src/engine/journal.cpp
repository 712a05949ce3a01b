#include "engine/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "util/broken_pipes.h"
#include "util/codec.h"
#include "util/error.h"
#include "util/paths.h"
#include "util/strings.h"

namespace gpukern {

void append_to_journal(const std::string& path, Event event) {
  // The kernel keeps a write apart from those of other processes if it has at most PIPE_BUF bytes.
  event.label = utf8_prefix(event.label, PIPE_BUF / 8);
  event.reason = utf8_prefix(event.reason, PIPE_BUF / 2);
  const std::string bytes = encode(event);
  const std::uint64_t size = bytes.size();

  // Opening must not wait for a reader that is gone, but writing must wait for one that is slow.
  const Descriptor pipe = Descriptor::open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  if (!pipe || ::fcntl(pipe.number(), F_SETFL, 0) != 0) return;
  const QuietBrokenPipes quiet;
  pipe.write_all(std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes);
}

Journal::Journal() {
  const std::string named = environment_variable("TMPDIR");
  // A container's root may be read-only, and /dev/shm is then often all that is not.
  std::string folder = named.empty() ? "/tmp" : absolute_path(named);
  if (::access(folder.c_str(), W_OK) != 0 && ::access("/dev/shm", W_OK) == 0) folder = "/dev/shm";
  const auto failure = [&] {
    const std::string reason = last_system_error();
    return Error(ErrorKind::machine, fmt::format("cannot make a pipe in {}: {}", folder, reason),
                 "set TMPDIR to a writable folder");
  };
  std::uint64_t random = 0;
  if (::getentropy(&random, sizeof random) != 0) throw failure();
  path_ = join_path(folder, fmt::format("gpukern-run-{:016x}", random));
  if (::mkfifo(path_.c_str(), S_IRUSR | S_IWUSR) != 0) throw failure();
  // Open for writing too, it does not come to an end each time that a writer closes it.
  pipe_ = Descriptor::open(path_, O_RDWR | O_NONBLOCK);
  if (!pipe_) throw failure();
}

Journal::~Journal() { ::unlink(path_.c_str()); }

void Journal::receive() {
  std::array<char, PIPE_BUF> buffer{};
  for (ssize_t count = 0; (count = ::read(pipe_.number(), buffer.data(), buffer.size())) > 0;) {
    bytes_.append(buffer.data(), count);
  }
}

std::vector<Event> Journal::events() {
  receive();
  std::vector<Event> events;
  std::uint64_t size = 0;
  for (std::string_view rest = bytes_; rest.size() >= sizeof size; rest.remove_prefix(size)) {
    std::memcpy(&size, rest.data(), sizeof size);
    rest.remove_prefix(sizeof size);
    auto event = size <= rest.size() ? decode<Event>(rest.substr(0, size)) : std::nullopt;
    if (!event) break;
    events.push_back(std::move(*event));
  }
  return events;
}

}  // namespace gpukern
