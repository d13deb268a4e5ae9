if(NOT TARGET yoke_kernel)
  return()
endif()

yoke_layer(synth . yoke_kernel yoke_study)
target_include_directories(yoke_synth SYSTEM PRIVATE ${YOKE_LLVM_INCLUDE})
target_include_directories(yoke_synth PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB library CONFIGURE_DEPENDS library/*.cl)
yoke_embed_texts(synth_library.h ${library})

file(GLOB units CONFIGURE_DEPENDS units/*.v)
yoke_embed_texts(synth_unit_texts.h ${units})
set(rows "")
foreach(path ${units})
  cmake_path(GET path STEM name)
  string(TOUPPER ${name} symbol)
  string(APPEND rows "{\"${name}\", ${symbol}_SOURCE},\n")
endforeach()
file(CONFIGURE OUTPUT synth_units.h CONTENT "#include \"synth_unit_texts.h\"
static const struct { const char *name, *text; } UNITS[] = {\n${rows}};\n")
