add_library(ipsec_peer STATIC peer.c)
target_include_directories(ipsec_peer PUBLIC .)
target_link_libraries(ipsec_peer PUBLIC ipsec_protocol OpenSSL::Crypto)

add_executable(yoke-bench-ipsec main.c pool.c runs.c)
# After the gateway's, since both have a fail.h.
target_compile_options(yoke-bench-ipsec PRIVATE -idirafter ${CMAKE_SOURCE_DIR}/bench)
target_link_libraries(yoke-bench-ipsec PRIVATE ipsec_peer ipsec_engine)
set_target_properties(yoke-bench-ipsec PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/libexec)
