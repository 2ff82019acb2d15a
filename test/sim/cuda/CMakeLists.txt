if(NOT EXISTS "${RR_CUDA_ROOT}/include/cuda.h")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(cuda-sim SHARED ${sources} "${PROJECT_SOURCE_DIR}/plugins-nextgen/common/device/task_cpu.c")
target_include_directories(cuda-sim SYSTEM PUBLIC "${RR_CUDA_ROOT}/include")
target_link_libraries(cuda-sim PRIVATE rr_sim_base)
# Like the real driver, it never calls a function of its own through somebody's hook.
target_link_options(cuda-sim PRIVATE -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,--no-undefined)
set_target_properties(cuda-sim PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                          LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/sim/cuda")
add_dependencies(cuda-sim extract-twins)

rr_add_program(card Inputs/card.c BACKENDS cuda FLAGS -isystem "${RR_CUDA_ROOT}/include")

# The simulator's own test, with kernels that are compiled once for each side.
set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/kernels.c")
add_custom_command(
  OUTPUT kernels.cubin kernels.so
  COMMAND "${RR_DEVICE_CLANG}" --target=nvptx64-nvidia-cuda -march=sm_90 -Wno-unknown-cuda-version
          "--cuda-path=${RR_CUDA_ROOT}" -O1 -S "${kernels}" -o kernels.ptx
  COMMAND "${RR_CUDA_ROOT}/bin/ptxas" -arch=sm_90 -c kernels.ptx -o kernels.o
  COMMAND "${RR_CUDA_ROOT}/bin/nvlink" -arch=sm_90 --suppress-stack-size-warning kernels.o -o
          kernels.cubin
  COMMAND "${RR_DEVICE_CLANG}" -O1 -shared -fPIC "${kernels}" -o kernels.so
  DEPENDS "${kernels}"
  VERBATIM)
add_executable(cuda-sim-rules Inputs/rules.c kernels.cubin)
target_link_libraries(cuda-sim-rules PRIVATE cuda-sim rr_twin)
set_target_properties(cuda-sim-rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                "${CMAKE_CURRENT_BINARY_DIR}")
