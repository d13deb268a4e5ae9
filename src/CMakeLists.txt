# A layer is made of these folders, and links only the layers that it may include.
function(yoke_layer name folders)
  list(TRANSFORM folders APPEND /*.c)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  add_library(yoke_${name} STATIC ${sources})
  target_include_directories(yoke_${name} PUBLIC ${CMAKE_SOURCE_DIR}/src ${CMAKE_SOURCE_DIR}/include)
  target_link_libraries(yoke_${name} PUBLIC ${ARGN})
  if(YOKE_LTO)
    target_compile_options(yoke_${name} PRIVATE -flto -ffat-lto-objects)
  endif()
endfunction()

yoke_layer(base base Threads::Threads)
yoke_layer(model model yoke_base)
yoke_layer(partition partition yoke_base)
yoke_layer(plan plan yoke_model yoke_partition)
yoke_layer(footprint footprint yoke_model)
yoke_layer(divide divide yoke_plan yoke_footprint)
yoke_layer(accord accord yoke_plan)
yoke_layer(balancer balancer yoke_partition)
yoke_layer(engine engine yoke_model)
yoke_layer(wire wire yoke_model)
yoke_layer(study study yoke_footprint yoke_wire)
yoke_layer(tune tune yoke_footprint)
yoke_layer(net "net;net/shm;net/tcp" yoke_model OpenSSL::SSL)
yoke_layer(exchange exchange yoke_engine yoke_wire yoke_net)
yoke_layer(device "device;device/fpga;device/null;device/opencl" yoke_model OpenCL::OpenCL
           ${CMAKE_DL_LIBS})
yoke_layer(node node yoke_exchange yoke_device)
yoke_layer(client "client;client/replicated" yoke_accord yoke_divide yoke_study yoke_tune
           yoke_exchange)

pkg_check_modules(HWLOC QUIET IMPORTED_TARGET hwloc>=2.1)
if(HWLOC_FOUND)
  target_compile_definitions(yoke_node PRIVATE YK_HAS_HWLOC)
  target_link_libraries(yoke_node PRIVATE PkgConfig::HWLOC)
else()
  message(STATUS "--tune will assume usual caches: hwloc (libhwloc-dev) was not found")
endif()

# Programs may call OpenCL from exit handlers, and the client's threads never end, so the library
# must stay loaded. Binding its own symbols keeps a loader's functions of the same names out.
file(GLOB icd_sources CONFIGURE_DEPENDS icd/*.c)
add_library(yoke_icd SHARED ${icd_sources})
set_target_properties(yoke_icd PROPERTIES OUTPUT_NAME yoke)
target_link_libraries(yoke_icd PRIVATE yoke_client yoke_balancer)
target_link_options(yoke_icd PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
if(NOT YOKE_SANITIZE AND NOT YOKE_FUZZ)
  target_link_options(yoke_icd PRIVATE LINKER:--no-undefined)
endif()
if(YOKE_LTO)
  target_compile_options(yoke_icd PRIVATE -flto)
  target_link_options(yoke_icd PRIVATE -flto=auto)
endif()

# What programs link to call the extensions by name. It is static, so that they need nothing of
# Yoke's to start, and has no LTO, whose objects only this compiler could read.
file(GLOB ext_sources CONFIGURE_DEPENDS ext/*.c balancer/*.c partition/*.c)
add_library(yoke_ext STATIC ${ext_sources})
set_target_properties(yoke_ext PROPERTIES OUTPUT_NAME yoke-ext
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
target_include_directories(yoke_ext PUBLIC $<BUILD_INTERFACE:${CMAKE_SOURCE_DIR}/include>
                           PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(yoke_ext PUBLIC OpenCL::OpenCL)

add_subdirectory(kernel)
add_subdirectory(rank)
add_subdirectory(analyser)
add_subdirectory(synth)
add_subdirectory(synthesiser)
add_subdirectory(tuner)
add_subdirectory(front/cuda)
add_subdirectory(front/openmp)
