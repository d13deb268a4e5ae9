pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(yoke ${sources})
target_link_libraries(yoke PRIVATE yoke_node yoke_net yoke_client OpenCL::OpenCL PkgConfig::JANSSON)

# Not linked: `yoke run` hands the library to the program's OpenCL loader.
if(TARGET yoke_icd)
  add_dependencies(yoke yoke_icd)
endif()
if(TARGET yoke-rank)
  add_dependencies(yoke yoke-rank yoke_mirror)
endif()
if(TARGET yoke-analyser)
  add_dependencies(yoke yoke-analyser)
endif()
if(YOKE_LTO)
  target_link_options(yoke PRIVATE -flto=auto)
endif()
