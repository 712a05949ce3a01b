# Defines gpukern_dependencies. Everything is linked statically or loaded at run time, so that a built tree needs
# only the C library of the machine it is copied to.

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_path(FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY NAMES libzstd.a zstd REQUIRED)
find_path(SQLITE_INCLUDE_DIR sqlite3.h REQUIRED)
find_library(SQLITE_LIBRARY NAMES libsqlite3.a REQUIRED)

# Only headers are taken from CUDA, so the small environment that ./dev installs serves as well as a whole toolkit.
find_path(CUDA_INCLUDE_DIR nvrtc.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX
  PATHS /usr/local/cuda /opt/cuda $ENV{XDG_DATA_HOME}/gpukern/cuda-12.9 $ENV{HOME}/.local/share/gpukern/cuda-12.9
  PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
if(NOT CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "The CUDA headers were not found. Run ./dev build, or set CUDA_HOME to a CUDA 12 or 13 toolkit.")
endif()

add_library(gpukern_dependencies INTERFACE)
target_include_directories(gpukern_dependencies SYSTEM INTERFACE
  ${FMT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR} ${SQLITE_INCLUDE_DIR} ${CURL_INCLUDE_DIR}
  ${CUDA_INCLUDE_DIR})
target_link_libraries(gpukern_dependencies INTERFACE
  nlohmann_json::nlohmann_json ${ZSTD_LIBRARY} ${SQLITE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
