add_subdirectory(mpi)

yoke_layer(pragmas text yoke_base)
yoke_layer(offload runtime yoke_base yoke_ext m)
target_compile_definitions(yoke_offload PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_compile_options(yoke_offload PRIVATE -fno-lto)

add_library(yoke_omp SHARED $<TARGET_OBJECTS:yoke_offload>)
set_target_properties(yoke_omp PROPERTIES OUTPUT_NAME yoke-omp SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/yoke)
target_link_libraries(yoke_omp PRIVATE yoke_base yoke_ext m)
target_link_options(yoke_omp PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete
                    $<$<BOOL:${YOKE_LTO}>:-fno-lto>)

set(wrapped malloc calloc realloc reallocarray aligned_alloc memalign posix_memalign free)
list(TRANSFORM wrapped PREPEND --wrap=)
list(JOIN wrapped , wrapped)
target_link_options(yoke_omp INTERFACE LINKER:${wrapped})

if(NOT YOKE_LIBCLANG_INCLUDE OR NOT YOKE_LIBCLANG)
  message(STATUS "Leaving out yoke cc: clang 16 (libclang-16-dev) was not found")
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.h)
file(READ calls.h digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(CONFIGURE OUTPUT calls_text.h CONTENT "static const char CALLS[] = {${bytes}0};\n")

file(GLOB sources CONFIGURE_DEPENDS translator/*.c)
add_executable(yoke-cc ${sources})
target_include_directories(yoke-cc SYSTEM PRIVATE ${YOKE_LIBCLANG_INCLUDE} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(yoke-cc PRIVATE -Wno-missing-field-initializers)
target_compile_definitions(yoke-cc PRIVATE YK_WRAPPING="-Wl,${wrapped}")
target_link_libraries(yoke-cc PRIVATE yoke_pragmas ${YOKE_LIBCLANG} m)
target_link_options(yoke-cc PRIVATE $<$<BOOL:${YOKE_LTO}>:-fno-lto>)
set_target_properties(yoke-cc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/yoke)
add_dependencies(yoke-cc yoke_omp)
