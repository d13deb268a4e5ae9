pkg_check_modules(JANSSON QUIET IMPORTED_TARGET jansson)
if(NOT JANSSON_FOUND)
  message(STATUS "Leaving out yoke-bench: jansson (libjansson-dev) was not found")
  return()
endif()

add_executable(yoke-bench child.c column.c drivers.c fail.c hostfile.c idle.c main.c pocl_remote.c
                          processes.c report.c row.c scratch.c settings.c speed.c start.c)
target_link_libraries(yoke-bench PRIVATE PkgConfig::JANSSON m)

# The programs that do the measuring. yoke-bench finds them in ../libexec.
function(yoke_bench_program name)
  add_executable(yoke-bench-${name} fail.c programs/${name}.c ${ARGN})
  target_include_directories(yoke-bench-${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(yoke-bench-${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec)
  add_dependencies(yoke-bench yoke-bench-${name})
endfunction()

yoke_bench_program(opencl programs/cl_setup.c programs/timing.c)
yoke_bench_program(launches programs/cl_setup.c)
yoke_bench_program(relay programs/cl_setup.c)
yoke_bench_program(kinds)
foreach(name opencl launches relay kinds)
  target_link_libraries(yoke-bench-${name} PRIVATE OpenCL::OpenCL)
endforeach()
yoke_bench_program(socket programs/timing.c)

pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
if(OPEN_MPI_FOUND)
  yoke_bench_program(mpi programs/timing.c)
  target_link_libraries(yoke-bench-mpi PRIVATE PkgConfig::OPEN_MPI)
else()
  message(STATUS "Leaving out yoke-bench's MPI columns: Open MPI (libopenmpi-dev) was not found")
endif()
