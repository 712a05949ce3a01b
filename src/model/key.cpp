// key      = XXH3-128(program output)
// program  = XXH3-128(program_name source headers options name_expressions arch default_includes
//                     number(include folders) list(forced name, has folder) list(real folder))
//          | XXH3-128(program remover_version), if host code is taken out
//          | XXH3-128(program "verbatim" verbatim), for an application's own call
//          | XXH3-128(program "own files"), if it is never stored, so that it finds nothing either
//
// Fields are coded as in util/codec.h. The last list is empty unless the output embeds paths. Changing any of this
// orphans every cache, so a test pins the result.
#include "model/key.h"

#include "util/codec.h"

namespace gpukern {

Keys Keys::of(const Request& request) {
  std::vector<std::pair<std::string, bool>> forced;
  forced.reserve(request.forced_includes.size());
  for (const ForcedInclude& header : request.forced_includes) forced.emplace_back(header.name, !header.folder.empty());

  std::vector<std::string> real_folders;
  if (request.embeds_paths) {
    real_folders = request.include_folders;
    real_folders.push_back(request.source_folder);
    for (const ForcedInclude& header : request.forced_includes) real_folders.push_back(header.folder);
  }

  Digest program = digest_of_fields(request.program_name, request.source, request.headers, request.options,
                                    request.name_expressions, request.target.arch, request.default_includes,
                                    request.include_folders.size(), forced, real_folders);
  if (request.device_only) program = digest_of_fields(program, kHostCodeRemoverVersion);
  if (request.verbatim) program = digest_of_fields(program, "verbatim", *request.verbatim);
  if (request.uses_own_files) program = digest_of_fields(program, "own files");
  return {digest_of_fields(program, Output::ptx), digest_of_fields(program, Output::cubin),
          digest_of_fields(program, Output::lto_ir)};
}

}  // namespace gpukern
