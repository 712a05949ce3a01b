# gpukern_add_bundle(<name> MANIFEST <file> [ARCH <arch>...] [KERNELS <kernel>...] [OPTIONS <word>...]
#                    [OUTPUT <file.gpkb>] [DEPENDS <file or target>...] [EMBED_IN <target>...])
#
# Adds the target <name>, which keeps a bundle of the manifest's kernels up to date. Its property GPUKERN_BUNDLE is the
# bundle's path. A target named by EMBED_IN can include "<name>.gpkb.h". See docs/build-systems.md.

include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

function(gpukern_add_bundle name)
  set(single_values MANIFEST OUTPUT)
  set(lists ARCH KERNELS OPTIONS DEPENDS EMBED_IN)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "${single_values}" "${lists}")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpukern_add_bundle(${name}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  # An unset variable would otherwise stand for the default: another architecture, or every kernel.
  foreach(keyword IN LISTS single_values lists)
    if(keyword IN_LIST arg_KEYWORDS_MISSING_VALUES OR (keyword IN_LIST ARGN AND "${arg_${keyword}}" MATCHES "^[\\; ]*$"))
      message(FATAL_ERROR "gpukern_add_bundle(${name}): ${keyword} has no value; give it one, or leave it out")
    endif()
  endforeach()
  if(NOT DEFINED arg_MANIFEST)
    message(FATAL_ERROR "gpukern_add_bundle(${name}): name a manifest with MANIFEST")
  endif()
  if(NOT DEFINED arg_OUTPUT)
    set(arg_OUTPUT "${name}.gpkb")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST OUTPUT_VARIABLE manifest)
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE OUTPUT_VARIABLE bundle)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.gpukern")
  # A list that came in quotes, as "${CMAKE_CUDA_ARCHITECTURES}" may, has its semicolons escaped.
  string(REPLACE "\\;" ";" archs "${arg_ARCH}")
  string(REPLACE "\\;" ";" kernels "${arg_KERNELS}")
  list(TRANSFORM archs PREPEND "--arch=")
  list(TRANSFORM kernels PREPEND "--kernel=")

  # Make and Ninja cannot see a header that comes to shadow another, a changed variable or a new NVRTC. The cache can, so
  # every build asks it. The bundle keeps its time unless it has changed, so nothing else is rebuilt.
  set(fresh "${folder}/${name}.gpkb")
  add_custom_target(${name} ALL
    COMMAND gpukern::tool warm "${manifest}" ${archs} ${kernels} ${arg_OPTIONS} --output "${fresh}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${fresh}" "${bundle}"
    BYPRODUCTS "${bundle}" "${fresh}"
    DEPENDS gpukern::tool ${arg_DEPENDS}
    COMMENT "Bundling the kernels of ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
  set_target_properties(${name} PROPERTIES GPUKERN_BUNDLE "${bundle}")

  if(arg_EMBED_IN)
    _gpukern_embed(${name} "${bundle}" "${folder}" ${arg_EMBED_IN})
  endif()
endfunction()

# The bundle is assembled once, into an object of its own, so the targets may be in any folder and language.
function(_gpukern_embed name bundle folder)
  string(MAKE_C_IDENTIFIER "${name}_gpkb" symbol)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embedded_bundle.h.in" "${folder}/include/${name}.gpkb.h" @ONLY)

  if(CMAKE_C_COMPILER_LOADED)
    set(source "${folder}/embedded.c")
  elseif(CMAKE_CXX_COMPILER_LOADED)
    set(source "${folder}/embedded.cpp")
  else()
    message(FATAL_ERROR "gpukern_add_bundle(${name}): EMBED_IN needs C or CXX among the project's languages")
  endif()
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DBUNDLE=${bundle}" "-DSYMBOL=${symbol}" "-DOUTPUT=${source}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbeddedBundle.cmake"
    DEPENDS "${bundle}"
    COMMENT "Embedding ${name}"
    VERBATIM)

  add_library(${name}_embedded OBJECT "${source}")
  add_dependencies(${name}_embedded ${name})
  # Link-time optimisation does not see symbols that assembly defines.
  target_compile_options(${name}_embedded PRIVATE -fno-lto)
  foreach(target IN LISTS ARGN)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${name}_embedded>)
    target_include_directories(${target} PRIVATE "${folder}/include")
  endforeach()
endfunction()
