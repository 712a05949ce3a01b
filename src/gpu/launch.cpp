#include "gpu/launch.h"

#include <map>
#include <string_view>

#include "base/codec.h"

namespace gpukern {

std::string encode_buffers(const LaunchCase& launch) {
  std::vector<Argument> buffers;
  buffers.reserve(launch.arguments.size());
  for (const Argument& argument : launch.arguments) buffers.push_back(argument.is_buffer ? argument : Argument{});
  return encode(buffers);
}

}  // namespace gpukern
