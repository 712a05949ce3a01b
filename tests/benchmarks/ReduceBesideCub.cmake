# The target reduce_beside_cub exists only where nvcc does, and is built only by name, since CUB is slow to compile.
# nvcc is called directly: enabling CMake's CUDA language would slow down every first configuration.

find_program(NVCC nvcc HINTS ${CUDA_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
find_library(CUDART_LIBRARY cudart_static HINTS ${CUDA_INCLUDE_DIR}/../lib64 ${CUDA_INCLUDE_DIR}/../lib)
if(NOT NVCC OR NOT CUDART_LIBRARY)
  return()
endif()

set(GPUKERN_CUB_ARCH native CACHE STRING "nvcc's -arch for the CUB side of reduce_beside_cub")
set(GPUKERN_CUB_DIR "" CACHE PATH "The include folder of another CCCL than the toolkit's, for reduce_beside_cub")
add_custom_command(
  OUTPUT cub_reduce.o
  COMMAND ${NVCC} -std=c++20 -O3 -arch=${GPUKERN_CUB_ARCH} -Xcompiler=-fPIC -I${PROJECT_SOURCE_DIR}/src
          $<$<BOOL:${GPUKERN_CUB_DIR}>:-I${GPUKERN_CUB_DIR}> -c ${CMAKE_CURRENT_LIST_DIR}/cub_reduce.cu -o cub_reduce.o
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/cub_reduce.cu ${CMAKE_CURRENT_LIST_DIR}/cub_reduce.h
  VERBATIM COMMAND_EXPAND_LISTS)
add_executable(reduce_beside_cub EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/reduce_beside_cub.cpp cub_reduce.o)
target_link_libraries(reduce_beside_cub PRIVATE gpukern_core ${CUDART_LIBRARY} rt)
add_dependencies(reduce_beside_cub gpukern-worker)
set_target_properties(reduce_beside_cub PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
