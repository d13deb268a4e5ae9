find_package(OpenMP QUIET COMPONENTS C)
pkg_check_modules(OPEN_MPI QUIET IMPORTED_TARGET ompi-c)
pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET openblas)
if(NOT OpenMP_C_FOUND OR NOT OPEN_MPI_FOUND OR NOT OPENBLAS_FOUND)
  message(STATUS "Leaving out yoke-linpack: it needs OpenMP, libopenmpi-dev and libopenblas-dev")
  return()
endif()

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
yoke_embed_texts(kernel_sources.h ${kernel_files})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(yoke-linpack ${sources})
target_include_directories(yoke-linpack PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(yoke-linpack PRIVATE CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(yoke-linpack PRIVATE yoke_ext PkgConfig::OPEN_MPI PkgConfig::OPENBLAS
                                           OpenMP::OpenMP_C m)
