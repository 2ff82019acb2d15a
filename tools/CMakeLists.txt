# The subcommands of omp-rr, in the order of its help. omp-rr/NAME.c defines rr_NAME_command.
set(commands record profile list show diff check verify export minimize tune run)

file(GLOB sources CONFIGURE_DEPENDS shared/*.c)
add_library(rr_tools STATIC ${sources})
target_link_libraries(rr_tools PUBLIC rr_devices)

file(GLOB sources CONFIGURE_DEPENDS omp-rr/*.c)
set(command_list "")
foreach(command IN LISTS commands)
  if("${CMAKE_CURRENT_SOURCE_DIR}/omp-rr/${command}.c" IN_LIST sources)
    string(APPEND command_list " X(${command})")
  endif()
endforeach()
file(CONFIGURE OUTPUT rr_commands.h CONTENT "#define RR_COMMANDS(X)${command_list}\n")
add_executable(omp-rr ${sources})
target_include_directories(omp-rr PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(omp-rr PRIVATE rr_tools)

file(GLOB sources CONFIGURE_DEPENDS kernelreplay/*.c)
if("${CMAKE_CURRENT_SOURCE_DIR}/kernelreplay/main.c" IN_LIST sources)
  add_executable(llvm-omp-kernel-replay ${sources})
  target_link_libraries(llvm-omp-kernel-replay PRIVATE rr_tools)
endif()
