if(NOT TARGET yoke-synth)
  return()
endif()

file(GLOB library CONFIGURE_DEPENDS ${CMAKE_SOURCE_DIR}/src/synth/library/*.cl)
yoke_embed_texts(library.h ${library})
yoke_embed_texts(kernels.h kernels.cl)
foreach(name device floats math random)
  yoke_opencl_program(fpga_${name} test_${name}.c twins.c)
  target_include_directories(fpga_${name} PRIVATE .. ${CMAKE_SOURCE_DIR}/src ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_sources(fpga_random PRIVATE generator.c)
target_compile_options(fpga_floats PRIVATE -ffp-contract=off)

foreach(name core device numbers random synth)
  yoke_test(fpga_${name} cluster bash ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.sh ${CMAKE_BINARY_DIR})
endforeach()

# The sanitizers watch the synthesiser and the driver in this one, which compiles no model.
add_dependencies(core_tests fpga_device)
set_property(TEST fpga_core APPEND PROPERTY LABELS core)
