set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS correct.cl)
file(READ correct.cl digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
file(CONFIGURE OUTPUT correct.cl.h CONTENT "static const char SOURCE[] = {${bytes}0};\n")

add_executable(yoke-bench-ocean accuracy.c agreement.c by_hand.c main.c ../fail.c
                                ../programs/cl_setup.c)
target_include_directories(yoke-bench-ocean PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(yoke-bench-ocean PRIVATE
                           DIRECTIVE_GIVES="$<IF:$<TARGET_EXISTS:yoke-cc>,generated,OpenMP>")
target_link_libraries(yoke-bench-ocean PRIVATE OpenCL::OpenCL)
ocean_link_correction(yoke-bench-ocean)
set_target_properties(yoke-bench-ocean PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec)
