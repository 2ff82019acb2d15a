# Each NAME_test.c is the program and the test unit-NAME. The other sources serve them all.
file(GLOB tests CONFIGURE_DEPENDS *_test.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "_test\\.c$")

add_library(rr_unit STATIC ${support})
target_link_libraries(rr_unit PUBLIC rr_tools)
target_compile_definitions(rr_unit PUBLIC RR_FIXTURES="${PROJECT_SOURCE_DIR}/test/fixtures")

foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME)
  string(REGEX REPLACE "(.*)_test\\.c$" "unit-\\1" name "${name}")
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE rr_unit)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

# The tools do not link the recorder.
target_sources(unit-gate PRIVATE "${PROJECT_SOURCE_DIR}/plugins-nextgen/common/recorder/gate.c")
