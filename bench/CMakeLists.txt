add_executable(floor floor.c)
target_link_libraries(floor PRIVATE rr_devices)
set_target_properties(floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
