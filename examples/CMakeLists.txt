set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)

add_executable(nbody nbody.c)
target_link_libraries(nbody PRIVATE OpenCL::OpenCL m)
