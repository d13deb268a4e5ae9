# Only the analyser and the synthesiser link LLVM, since drivers bring their own into the other processes.
find_program(YOKE_LLVM_CONFIG llvm-config-16)
find_program(YOKE_CLANG clang-16)
if(YOKE_LLVM_CONFIG)
  execute_process(COMMAND ${YOKE_LLVM_CONFIG} --prefix OUTPUT_VARIABLE prefix
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_path(YOKE_LLVM_INCLUDE llvm-c/Core.h PATHS ${prefix}/include NO_DEFAULT_PATH)
  find_library(YOKE_LLVM_LIBRARY LLVM-16 HINTS ${prefix}/lib)
endif()
if(NOT YOKE_CLANG OR NOT YOKE_LLVM_INCLUDE OR NOT YOKE_LLVM_LIBRARY)
  message(STATUS "Leaving out kernel analysis: clang-16 or LLVM 16 (llvm-16-dev) was not found")
  return()
endif()

yoke_layer(kernel . yoke_footprint ${YOKE_LLVM_LIBRARY})
target_include_directories(yoke_kernel SYSTEM PRIVATE ${YOKE_LLVM_INCLUDE})
