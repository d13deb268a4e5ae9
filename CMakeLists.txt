cmake_minimum_required(VERSION 3.20)
project(yoke VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)

# Asserts guard invariants and cost little, so the default build keeps them.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2 -g)
endif()
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror)
add_compile_definitions(_GNU_SOURCE CL_TARGET_OPENCL_VERSION=300 YOKE_VERSION="${PROJECT_VERSION}")

set(YOKE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
if(YOKE_SANITIZE)
  add_compile_options(-fsanitize=${YOKE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options(-g1) # their reports need only lines, and the rest is slow to make
  add_link_options(-fsanitize=${YOKE_SANITIZE})
endif()

option(YOKE_FUZZ "Build the libFuzzer targets, and instrument the layers for them" OFF)
if(YOKE_SANITIZE AND NOT YOKE_FUZZ AND NOT CMAKE_BUILD_TYPE)
  add_compile_options(-Og) # the sanitized tests take much longer to compile than to run
endif()
if(YOKE_FUZZ)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "YOKE_FUZZ needs clang: add -DCMAKE_C_COMPILER=clang")
  endif()
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(OpenCL REQUIRED)
find_package(PkgConfig REQUIRED)

# A command passes through many small functions in many files, and each call shows in its latency.
include(CheckIPOSupported)
option(YOKE_QUICK "Leave out link-time optimisation, for a quicker build" OFF)
if(NOT YOKE_QUICK AND NOT YOKE_SANITIZE AND NOT YOKE_FUZZ AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  check_ipo_supported(RESULT YOKE_LTO)
endif()

enable_testing()
foreach(part src src/cli src/mirror apps/ocean examples bench tests packaging)
  if(EXISTS ${CMAKE_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
