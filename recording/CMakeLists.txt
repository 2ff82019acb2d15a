file(GLOB sources CONFIGURE_DEPENDS *.c base/*.c)
add_library(rr_recording STATIC ${sources})
target_link_libraries(rr_recording PUBLIC rr::zstd rr::jansson Threads::Threads m)
set_source_files_properties(hash_avx2.c PROPERTIES COMPILE_OPTIONS -mavx2)
