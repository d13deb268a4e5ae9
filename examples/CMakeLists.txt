add_library(nbody_code OBJECT nbody.c)
target_link_libraries(nbody_code PUBLIC OpenCL::OpenCL m)

add_executable(nbody)
target_link_libraries(nbody PRIVATE nbody_code)
set_target_properties(nbody PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)

# The same program, under a name that is fit to install.
add_executable(yoke-demo)
target_link_libraries(yoke-demo PRIVATE nbody_code)

add_executable(power_iteration power_iteration.c)
target_link_libraries(power_iteration PRIVATE yoke_ext m)
set_target_properties(power_iteration PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)

add_executable(mandelbrot mandelbrot.c)
target_link_libraries(mandelbrot PRIVATE yoke_ext)
set_target_properties(mandelbrot PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)

# As an ordinary MPI program, in which the directives are ignored.
if(TARGET yoke_ranks)
  add_executable(heat heat.c)
  target_compile_options(heat PRIVATE -Wno-unknown-pragmas)
  target_link_libraries(heat PRIVATE yoke_ranks)
  set_target_properties(heat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/examples)
endif()
