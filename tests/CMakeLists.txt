find_package(doctest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gpukern-tests)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE gpukern_core doctest::doctest)
# The code under test stays optimised; the tests themselves are quicker to build without.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE GPUKERN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND unit_tests)

add_library(old_nvml MODULE support/fake_nvml.c)
target_compile_definitions(old_nvml PRIVATE OLD_DRIVER)
add_library(new_nvml MODULE support/fake_nvml.c)
set_target_properties(old_nvml new_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_source_files_properties(unit/driver_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            "GPUKERN_OLD_NVML=\"$<TARGET_FILE:old_nvml>\";GPUKERN_NEW_NVML=\"$<TARGET_FILE:new_nvml>\"")
add_dependencies(unit_tests old_nvml new_nvml)

add_executable(expansion benchmarks/expansion.cpp)
target_link_libraries(expansion PRIVATE gpukern_core)
add_executable(fill_cache benchmarks/fill_cache.cpp)
target_link_libraries(fill_cache PRIVATE gpukern_core)
add_executable(tune_replay benchmarks/tune_replay.cpp)
target_link_libraries(tune_replay PRIVATE gpukern_core)

include(fuzz/Fuzzers.cmake)
include(library/Library.cmake)

# Run by gpu/test_on_device.py, which skips it where there is no GPU.
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
add_executable(gpu_tests unit/main.cpp ${gpu_sources})
target_link_libraries(gpu_tests PRIVATE gpukern_core doctest::doctest)
target_compile_options(gpu_tests PRIVATE -O0)
add_dependencies(gpu_tests gpukern-worker)
# A program finds the worker from one folder below the build, as the tool does.
set_target_properties(gpu_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# These need the real compiler, but no GPU.
file(GLOB tuner_sources CONFIGURE_DEPENDS tuner/*.cpp)
add_executable(tuner_tests unit/main.cpp ${tuner_sources})
target_link_libraries(tuner_tests PRIVATE gpukern_core doctest::doctest)
target_compile_options(tuner_tests PRIVATE -O0)
add_dependencies(tuner_tests gpukern-worker)
set_target_properties(tuner_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_test(NAME tuner COMMAND tuner_tests)

include(benchmarks/ReduceBesideCub.cmake)

# Their scripts build these against each NVRTC. The target tells the linter how.
add_library(nvrtc_clients OBJECT EXCLUDE_FROM_ALL cli/clients/loader.c benchmarks/compile_timer.c support/network_faults.c)
target_include_directories(nvrtc_clients SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})

if(GPUKERN_SANITIZE)
  add_executable(faults sanitize/faults.cpp)
  # What ./dev sanitize builds: no benchmarks, and nothing for a GPU.
  add_custom_target(sanitized)
  add_dependencies(sanitized gpukern_cli unit_tests tuner_tests library_tests from_bundle from_manifest faults)
else()
  add_library(sanitizer_support OBJECT EXCLUDE_FROM_ALL sanitize/faults.cpp sanitize/reports.cpp)  # For the linter.
  target_compile_definitions(sanitizer_support PRIVATE GPUKERN_REPORTS_FOLDER="")
endif()

# tests/cli/test_install.py builds this example. The target tells the linter how.
add_executable(embedded EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/share/examples/cmake/embedded.c)
target_link_libraries(embedded PRIVATE gpukern::gpukern)
gpukern_add_bundle(kernels MANIFEST ${PROJECT_SOURCE_DIR}/share/examples/app/gpukern.json ARCH 80 90 EMBED_IN embedded)
set_target_properties(kernels kernels_embedded PROPERTIES EXCLUDE_FROM_ALL ON)
