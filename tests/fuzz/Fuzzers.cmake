# With GPUKERN_FUZZ and clang, each file here is a libFuzzer program. Otherwise they are only compiled, so that they
# keep up with the code.

file(GLOB fuzzer_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
if(NOT GPUKERN_FUZZ)
  add_library(fuzzers OBJECT ${fuzzer_sources})
  target_link_libraries(fuzzers PRIVATE gpukern_core)
  return()
endif()

add_custom_target(fuzzers)
foreach(source IN LISTS fuzzer_sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE gpukern_core -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
