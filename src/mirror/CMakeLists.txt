# It is preloaded into programs of any kind, so it takes the few files of base that it needs as
# sources: without a sanitizer, whose run time would have to be loaded before it, and without LTO,
# whose inlining would hide who called a function.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(part alloc bytes status switchboard thread)
  list(APPEND sources ../base/${part}.c)
endforeach()
add_library(yoke_mirror SHARED ${sources})
set_target_properties(yoke_mirror PROPERTIES OUTPUT_NAME yoke-mirror
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/yoke)
target_include_directories(yoke_mirror PRIVATE ${CMAKE_SOURCE_DIR}/src)
target_compile_options(yoke_mirror PRIVATE -fno-sanitize=all -fno-optimize-sibling-calls
                       -ftls-model=initial-exec -U_FORTIFY_SOURCE)
# It starts before all other libraries, which may read clocks or keep `stdin` as they start.
target_link_options(yoke_mirror PRIVATE -fno-sanitize=all LINKER:-z,initfirst LINKER:-z,now
                    LINKER:--no-undefined)
