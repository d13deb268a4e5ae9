# find_package(Yoke) defines Yoke::Yoke: Yoke's headers, libyoke-ext.a and the OpenCL loader.
# Programs never link libyoke.so, which the loader opens.
include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
include("${CMAKE_CURRENT_LIST_DIR}/YokeTargets.cmake")
