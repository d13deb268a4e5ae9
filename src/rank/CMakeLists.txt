# Only the rank links MPI, so that neither `yoke` nor a program's process ever loads it.
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET GLOBAL ompi-c)
if(NOT OPEN_MPI_FOUND)
  message(STATUS "Leaving out MPI jobs: Open MPI (libopenmpi-dev) was not found")
  return()
endif()

yoke_layer(mpi ../net/mpi yoke_net PkgConfig::OPEN_MPI)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(yoke-rank ${sources})
target_link_libraries(yoke-rank PRIVATE yoke_node yoke_mpi)
set_target_properties(yoke-rank PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/yoke)
if(YOKE_LTO)
  target_link_options(yoke-rank PRIVATE -flto=auto)
endif()
