# Each folder is one layer, and links only the layers that it may include.
function(yoke_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(yoke_${name} STATIC ${sources})
  target_include_directories(yoke_${name} PUBLIC ${CMAKE_SOURCE_DIR}/src ${CMAKE_SOURCE_DIR}/include)
  target_link_libraries(yoke_${name} PUBLIC ${ARGN})
endfunction()

yoke_layer(base Threads::Threads)
yoke_layer(model yoke_base)
yoke_layer(plan yoke_model)
yoke_layer(engine yoke_model)
yoke_layer(wire yoke_model)
yoke_layer(net yoke_model OpenSSL::SSL)
yoke_layer(exchange yoke_engine yoke_wire yoke_net)
yoke_layer(device yoke_model OpenCL::OpenCL)
yoke_layer(node yoke_exchange yoke_device)
yoke_layer(client yoke_plan yoke_exchange)

# Programs may call OpenCL from exit handlers, and the client's threads never end, so the library
# must stay loaded. Binding its own symbols keeps a loader's functions of the same names out.
file(GLOB icd_sources CONFIGURE_DEPENDS icd/*.c)
add_library(yoke_icd SHARED ${icd_sources})
set_target_properties(yoke_icd PROPERTIES OUTPUT_NAME yoke)
target_link_libraries(yoke_icd PRIVATE yoke_client)
target_link_options(yoke_icd PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
if(NOT YOKE_SANITIZE AND NOT YOKE_FUZZ)
  target_link_options(yoke_icd PRIVATE LINKER:--no-undefined)
endif()
