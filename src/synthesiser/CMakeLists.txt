if(NOT TARGET yoke-analyser)
  message(STATUS "Leaving out yoke synth and the simulated FPGA, which need the analyser")
  return()
endif()

yoke_embed_texts(synthesiser_texts.h harness.cpp ../model/circuit_pins.h)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(yoke-synth ${sources} ../analyser/clang.c ../analyser/names.c ../analyser/options.c)
target_include_directories(yoke-synth PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(yoke-synth PRIVATE yoke_synth yoke_client OpenSSL::Crypto)
target_link_options(yoke-synth PRIVATE LINKER:--as-needed $<$<BOOL:${YOKE_LTO}>:-fno-lto>)
set_target_properties(yoke-synth PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec/yoke)
