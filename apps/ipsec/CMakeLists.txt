# All that needs no device. The fuzzers use it too.
add_library(ipsec_protocol STATIC config/config.c config/line.c esp.c fates.c ip.c policy.c
                                  ports/ethernet.c replay.c scheduler.c tunnels.c)
target_include_directories(ipsec_protocol PUBLIC .)

file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*)
yoke_embed_texts(kernel_sources.h ${kernel_files})
add_library(ipsec_engine STATIC carrier.c device.c gateway.c)
target_include_directories(ipsec_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(ipsec_engine PUBLIC CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(ipsec_engine PUBLIC ipsec_protocol OpenCL::OpenCL Threads::Threads)

pkg_check_modules(PCAP QUIET IMPORTED_TARGET libpcap)
if(NOT PCAP_FOUND)
  message(STATUS "Leaving out yoke-ipsec: libpcap (libpcap-dev) was not found")
  return()
endif()
add_executable(yoke-ipsec main.c options.c ports/capture.c ports/tun.c)
target_link_libraries(yoke-ipsec PRIVATE ipsec_engine PkgConfig::PCAP)

pkg_check_modules(DPDK QUIET IMPORTED_TARGET libdpdk)
if(NOT DPDK_FOUND)
  message(STATUS "yoke-ipsec will have no --dpdk: DPDK (libdpdk-dev) was not found")
  return()
endif()
# Only this file gets DPDK's flags, which choose a processor.
add_library(ipsec_dpdk OBJECT ports/dpdk.c)
set_target_properties(ipsec_dpdk PROPERTIES C_EXTENSIONS ON)
target_link_libraries(ipsec_dpdk PRIVATE ipsec_protocol PkgConfig::DPDK)
target_compile_definitions(yoke-ipsec PRIVATE IPSEC_HAS_DPDK)
target_link_libraries(yoke-ipsec PRIVATE ipsec_dpdk)
