#include "engine/journal.h"

#include <fcntl.h>

#include <cstring>

#include "util/codec.h"
#include "util/files.h"
#include "util/units.h"

namespace gpukern {

// In one write, which the kernel keeps apart from those of other processes.
void append_to_journal(const std::string& path, const Event& event) {
  const std::string bytes = encode(event);
  const std::uint64_t size = bytes.size();
  const Descriptor file = Descriptor::open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
  if (file) file.write_all(std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes);
}

std::vector<Event> read_journal(const std::string& path) {
  const std::string bytes = try_read_file(path, kGibibyte).value_or("");
  std::vector<Event> events;
  std::uint64_t size = 0;
  for (std::string_view rest = bytes; rest.size() >= sizeof size; rest.remove_prefix(size)) {
    std::memcpy(&size, rest.data(), sizeof size);
    rest.remove_prefix(sizeof size);
    auto event = size <= rest.size() ? decode<Event>(rest.substr(0, size)) : std::nullopt;
    if (!event) break;
    events.push_back(std::move(*event));
  }
  return events;
}

}  // namespace gpukern
