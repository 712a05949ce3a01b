# Writes OUTPUT, a C++ file that holds every file under FOLDER, sorted by name. See src/base/embedded.h.

file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*)
list(SORT names)
list(LENGTH names count)
set(rows "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "      {\"${name}\"sv, \"${bytes}\"sv},\n")
endforeach()

file(WRITE ${OUTPUT} "#include <array>

#include \"base/embedded.h\"

std::span<const gpukern::EmbeddedFile> gpukern::embedded_files() {
  using namespace std::string_view_literals;
  static constexpr std::array<EmbeddedFile, ${count}> files{{
${rows}  }};
  return files;
}
")
