if(NOT EXISTS "${RR_CUDA_ROOT}/include/cuda.h")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda-sim SHARED ${sources} "${PROJECT_SOURCE_DIR}/plugins-nextgen/common/task_cpu.c")
target_include_directories(cuda-sim SYSTEM PUBLIC "${RR_CUDA_ROOT}/include")
target_link_libraries(cuda-sim PRIVATE rr_twin)
# Like the real driver, it never calls a function of its own through somebody's hook.
target_link_options(cuda-sim PRIVATE -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,--no-undefined)
set_target_properties(cuda-sim PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/sim/cuda")
add_dependencies(cuda-sim extract-twins)
