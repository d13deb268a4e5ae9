include_directories(.. ${CMAKE_BINARY_DIR}/bench/kernels)

file(GLOB sources CONFIGURE_DEPENDS *.c twins/*.c)
add_executable(yoke-bench-twins ${sources} ../fail.c ../programs/cl_setup.c)
target_link_libraries(yoke-bench-twins PRIVATE OpenCL::OpenCL PkgConfig::OPEN_MPI m)
set_target_properties(yoke-bench-twins PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec)

# openmp.sh builds these with `yoke cc`. This keeps them under the warnings, and in clang-tidy's
# database.
file(GLOB sources CONFIGURE_DEPENDS directives/*.c)
add_library(bench_directives OBJECT ${sources})
target_compile_options(bench_directives PRIVATE -fopenmp)
target_link_libraries(bench_directives PRIVATE yoke_ranks)
