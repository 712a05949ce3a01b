# The tests, examples and benchmark that use the shared library as an application does.

function(add_application name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE gpukern::gpukern Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests BUILD_RPATH_USE_ORIGIN ON)
endfunction()

file(GLOB library_test_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
add_application(library_tests ${library_test_sources})
target_link_libraries(library_tests PRIVATE test_main)
add_dependencies(library_tests gpukern_cli)
add_test(NAME library COMMAND library_tests --test-suite-exclude=gpu)

add_application(library_speed benchmarks/library_speed.cpp)
target_include_directories(library_speed PRIVATE ${CMAKE_CURRENT_LIST_DIR})

enable_language(C)
add_application(from_bundle ${PROJECT_SOURCE_DIR}/share/examples/app/from_bundle.c)
add_application(from_manifest ${PROJECT_SOURCE_DIR}/share/examples/app/from_manifest.cpp)
set_target_properties(from_bundle from_manifest PROPERTIES C_STANDARD 99 CXX_STANDARD 17)
