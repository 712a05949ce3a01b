#include "tools/nvrtc/actions.h"

#include "tools/nvrtc/calls/call.h"

namespace gpukern::nvrtc {
namespace {

// See hostcode/remover.h.
constexpr std::uint32_t kHostCodeRemoverVersion = 1;

}  // namespace

// key     = XXH3-128(program kind)
// program = XXH3-128(name source headers options name_expressions arch default_includes
//                    number(include folders) list(forced name, has folder) list(real folder))
//         | XXH3-128(program remover_version), if host code is taken out
//         | XXH3-128(program "verbatim" CallTraits), for a program's own call
//         | XXH3-128(program "own files"), if it is never stored, so that it finds nothing either
//
// Fields are coded as in base/codec.h. The last list is empty unless the output embeds paths. Changing any of this
// orphans every cache, so a test pins the result.
Digest digest_of_program(const Action& action) {
  std::vector<std::pair<std::string_view, bool>> forced;
  forced.reserve(action.forced_includes.size());
  for (const ForcedInclude& header : action.forced_includes) forced.emplace_back(header.name, !header.folder.empty());

  std::vector<std::string> real_folders;
  if (action.embeds_paths) {
    real_folders = action.include_folders;
    real_folders.push_back(action.source_folder);
    for (const ForcedInclude& header : action.forced_includes) real_folders.push_back(header.folder);
  }

  const std::span<const std::string> options = is_call(action) ? options_of_call(action) : action.options;
  Digest program =
      digest_of_fields(action.program(), action.headers(), options, action.name_expressions, action.target.arch,
                       action.default_includes, action.include_folders.size(), forced, real_folders);
  if (is_device_only(action)) program = digest_of_fields(program, kHostCodeRemoverVersion);
  if (is_call(action)) program = digest_of_fields(program, "verbatim", CallTraits::of(action));
  if (action.uses_own_files) program = digest_of_fields(program, "own files");
  return program;
}

Digest key_for(const Digest& program, OutputKind kind) { return digest_of_fields(program, kind); }

Keys keys_of(const Action& action) {
  const Digest program = digest_of_program(action);
  const OutputKind kind = action.target.output;
  if (kind == OutputKind::cubin)
    return {key_for(program, kind), {{OutputKind::ptx, key_for(program, OutputKind::ptx)}}};

  // A call's options already ask for LTO IR, and the first release gave that the key that its PTX would have had.
  return {key_for(program, is_call(action) ? OutputKind::ptx : kind)};
}

}  // namespace gpukern::nvrtc
