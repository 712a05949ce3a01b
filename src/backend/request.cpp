#include "backend/request.h"

#include "base/files.h"

namespace gpukern {

std::shared_ptr<const CompiledFile> CompiledFile::of(const std::string& path, std::string bytes) {
  const jitlink::InputType type = jitlink::checked_type_of(bytes, path);
  const Digest digest = Digest::of(bytes);
  return std::make_shared<const CompiledFile>(CompiledFile{type, std::move(bytes), digest});
}

std::shared_ptr<const CompiledFile> CompiledFile::read(const std::string& path) {
  return of(path, read_input(path, "unit", jitlink::kMaxLinkBytes));
}

}  // namespace gpukern
