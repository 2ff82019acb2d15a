file(GLOB sources CONFIGURE_DEPENDS twin_*.[cS] range_table.c)
add_library(rr_twin STATIC ${sources})
# Kernels may call any function of libm. Binding early keeps the resolver off their small stacks.
target_link_libraries(rr_twin PUBLIC Threads::Threads ${CMAKE_DL_LIBS} -Wl,-z,now
                                     -Wl,--push-state,--no-as-needed,-lm,--pop-state)
# The simulated drivers stand in for vendors' libraries, which no sanitizer has instrumented.
target_compile_options(rr_twin PUBLIC -fno-sanitize=all)
target_link_options(rr_twin PUBLIC -fno-sanitize=all)

# base/ once more, likewise without sanitizers.
get_target_property(sources rr_base SOURCES)
add_library(rr_sim_base STATIC EXCLUDE_FROM_ALL ${sources})
target_link_libraries(rr_sim_base PUBLIC rr_twin)
set_source_files_properties("${PROJECT_SOURCE_DIR}/base/arch/x86_64/hash_avx2.c"
                            PROPERTIES COMPILE_OPTIONS -mavx2)

add_executable(extract-twins extract_twins.c)
target_link_libraries(extract-twins PRIVATE rr_twin)
set_target_properties(extract-twins PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                               "${PROJECT_BINARY_DIR}/sim")

foreach(driver cuda hsa)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${driver}/CMakeLists.txt")
    add_subdirectory(${driver})
  endif()
endforeach()
