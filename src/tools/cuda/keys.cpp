#include "tools/cuda/keys.h"

#include "base/codec.h"

namespace gpukern {

// key     = XXH3-128(program kind)
// compile = XXH3-128(name source headers options name_expressions arch default_includes
//                    number(include folders) list(forced name, has folder) list(real folder))
//
// Fields are coded as in base/codec.h. The last list is empty unless the output embeds paths. Changing any of this
// orphans every cache, so a test pins the result.
Digest digest_of_compile(const Action& action, std::span<const std::string> options) {
  std::vector<std::pair<std::string_view, bool>> forced;
  forced.reserve(action.forced_includes.size());
  for (const ForcedInclude& header : action.forced_includes) forced.emplace_back(header.name, !header.folder.empty());

  std::vector<std::string> real_folders;
  if (action.embeds_paths) {
    real_folders = action.include_folders;
    real_folders.push_back(action.source_folder);
    for (const ForcedInclude& header : action.forced_includes) real_folders.push_back(header.folder);
  }
  return digest_of_fields(action.program(), action.headers(), options, action.name_expressions, action.target.arch,
                          action.default_includes, action.include_folders.size(), forced, real_folders);
}

Digest key_for(const Digest& program, OutputKind kind) { return digest_of_fields(program, kind); }

Keys keys_for(const Digest& program, OutputKind kind) {
  if (kind != OutputKind::cubin) return {key_for(program, kind)};
  return {key_for(program, kind), {{OutputKind::ptx, key_for(program, OutputKind::ptx)}}};
}

}  // namespace gpukern
