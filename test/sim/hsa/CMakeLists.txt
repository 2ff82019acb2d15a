if(NOT EXISTS "${RR_ROCR_ROOT}/include/hsa/hsa_ext_amd.h")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/rocm6\\.c$")
set(borrowed plugins-nextgen/amdgpu/metadata.c plugins-nextgen/amdgpu/msgpack.c
             plugins-nextgen/common/device/task_cpu.c)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/")

set(CMAKE_C_VISIBILITY_PRESET default)
include_directories(SYSTEM "${RR_ROCR_ROOT}/include")
add_library(hsa-sim-objects OBJECT ${sources} ${borrowed})
target_link_libraries(hsa-sim-objects PRIVATE rr_twin) # for its flags

function(rr_add_hsa_simulator target folder)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  add_library(${target} SHARED $<TARGET_OBJECTS:hsa-sim-objects> ${ARGN})
  target_include_directories(${target} SYSTEM INTERFACE "${RR_ROCR_ROOT}/include")
  target_link_libraries(${target} PRIVATE rr_sim_base)
  # Like the real runtime, it never calls a function of its own through somebody's hook.
  target_link_options(${target} PRIVATE -Wl,-Bsymbolic -Wl,-z,nodelete -Wl,--no-undefined
                      "-Wl,--version-script=${exports}")
  set_target_properties(
    ${target} PROPERTIES OUTPUT_NAME hsa-runtime64 SOVERSION 1 LINK_DEPENDS "${exports}"
                         LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/sim/${folder}")
endfunction()

rr_add_hsa_simulator(hsa-sim hsa rocm6.c)
rr_add_hsa_simulator(hsa-sim-rocm5 hsa/rocm5)
