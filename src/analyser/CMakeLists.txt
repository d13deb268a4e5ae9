# Only helpers such as the analyser link LLVM and clang, so that neither `yoke` nor a program's process loads them.
find_path(YOKE_LIBCLANG_INCLUDE clang-c/Index.h HINTS /usr/lib/llvm-16/include)
find_library(YOKE_LIBCLANG NAMES clang-16 libclang.so.16 HINTS /usr/lib/llvm-16/lib)
if(NOT TARGET yoke_kernel OR NOT YOKE_LIBCLANG_INCLUDE OR NOT YOKE_LIBCLANG)
  message(STATUS "Leaving out the analyser, so no kernel is divided: "
                 "LLVM 16 (llvm-16-dev and libclang-16-dev) was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(yoke-analyser ${sources})
target_include_directories(yoke-analyser SYSTEM PRIVATE ${YOKE_LIBCLANG_INCLUDE})
target_compile_definitions(yoke-analyser PRIVATE YK_LLVM_FOLDER="${YOKE_LIBCLANG_INCLUDE}/..")
target_link_libraries(yoke-analyser PRIVATE yoke_kernel yoke_client yoke_node ${YOKE_LIBCLANG})
target_link_options(yoke-analyser PRIVATE LINKER:--as-needed $<$<BOOL:${YOKE_LTO}>:-fno-lto>)
set_target_properties(yoke-analyser PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/yoke)
