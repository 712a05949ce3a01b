#include "backend/request.h"

namespace gpukern {

std::shared_ptr<const CompiledFile> CompiledFile::of(const std::string& path, std::string bytes) {
  const jitlink::InputType type = jitlink::checked_type_of(bytes, path);
  const Digest digest = Digest::of(bytes);
  return std::make_shared<const CompiledFile>(CompiledFile{type, std::move(bytes), digest});
}

}  // namespace gpukern
