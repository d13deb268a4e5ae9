pkg_check_modules(UNPACKERS QUIET IMPORTED_TARGET libzstd liblz4)
if(NOT UNPACKERS_FOUND)
  message(STATUS "Leaving out CUDA: zstd or lz4 (libzstd-dev, liblz4-dev) was not found")
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ptx/helpers.cl)
file(READ ptx/helpers.cl digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(CONFIGURE OUTPUT helpers.cl.h CONTENT "static const char SOURCE[] = {${bytes}0};\n")

# The translator needs no toolkit.
yoke_layer(ptx ".;ptx" yoke_base PkgConfig::UNPACKERS)
target_include_directories(yoke_ptx PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(yoke_ptx PRIVATE -Wno-missing-field-initializers)

if(NOT YOKE_SANITIZE)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_VERSION_MAJOR EQUAL 13)
  message(STATUS "Leaving out the CUDA runtime and its tests: the CUDA 13 toolkit was not found")
  return()
endif()

# A function's forms for per-thread streams are other names for it, since all streams are one.
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDA_cudart_LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " T _*cuda[A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE "^ T " "")
set(aliases ${functions})
list(FILTER functions EXCLUDE REGEX "_pt(ds|sz)$")
list(FILTER aliases INCLUDE REGEX "_pt(ds|sz)$")
list(TRANSFORM functions REPLACE ".+" "FUNCTION(\\0)\n")
list(TRANSFORM aliases REPLACE "(.+)_pt..$" "LINKER:--defsym=\\0=\\1")
list(JOIN functions "" functions)
file(CONFIGURE OUTPUT functions.def CONTENT "${functions}")
file(CONFIGURE OUTPUT versions.map CONTENT "libcudart.so.13 { global: cuda*; __cuda*; };\n")

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(yoke_cudart SHARED ${sources})
set_target_properties(yoke_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib/yoke/cuda)
target_include_directories(yoke_cudart PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(yoke_cudart SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(yoke_cudart PRIVATE -Wno-missing-field-initializers)
target_link_libraries(yoke_cudart PRIVATE yoke_ptx OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_link_options(yoke_cudart PRIVATE ${aliases} LINKER:--no-undefined LINKER:-Bsymbolic LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map $<$<BOOL:${YOKE_LTO}>:-fno-lto>)
