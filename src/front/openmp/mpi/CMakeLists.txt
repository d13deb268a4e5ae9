pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
if(NOT OPEN_MPI_FOUND)
  message(STATUS "Leaving out the partition calls: Open MPI (libopenmpi-dev) was not found")
  return()
endif()

# Programs link it with MPI and nothing else. It has no LTO, whose objects only this compiler could
# read.
file(GLOB sources CONFIGURE_DEPENDS *.c ${CMAKE_SOURCE_DIR}/src/partition/*.c)
add_library(yoke_ranks STATIC ${sources})
set_target_properties(yoke_ranks PROPERTIES OUTPUT_NAME yoke-mpi
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(yoke_ranks PUBLIC ${CMAKE_SOURCE_DIR}/include
                           PRIVATE ${CMAKE_SOURCE_DIR}/src)
target_link_libraries(yoke_ranks PUBLIC PkgConfig::OPEN_MPI)

# The build folder has the layout of an installation, in which `yoke cc --mpi` looks for it.
configure_file(${CMAKE_SOURCE_DIR}/include/yoke/partition.h
               ${CMAKE_BINARY_DIR}/include/yoke/partition.h COPYONLY)
