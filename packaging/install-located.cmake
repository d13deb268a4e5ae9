# Installs the two files that must hold an absolute path. This runs at install time, because
# `cmake --install --prefix` may name another prefix than the build knew.

function(yoke_install_text path text)
  set(staged "$ENV{DESTDIR}${path}")
  message(STATUS "Installing: ${staged}")
  file(WRITE "${staged}" "${text}")
  file(CHMOD "${staged}" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_MANIFEST_FILES ${CMAKE_INSTALL_MANIFEST_FILES} "${path}" PARENT_SCOPE)
endfunction()

# The prefix may be relative. The root is the empty string.
get_filename_component(yoke_prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
string(REGEX REPLACE "/$" "" yoke_prefix "${yoke_prefix}")

set(yoke_etc "${yoke_prefix}/etc")
if(yoke_prefix STREQUAL "/usr")
  set(yoke_etc /etc)
endif()
yoke_install_text("${yoke_etc}/OpenCL/vendors/yoke.icd" "${yoke_prefix}/lib/libyoke.so\n")

# To systemd, % begins a specifier.
string(REPLACE "%" "%%" UNIT_PREFIX "${yoke_prefix}")
file(READ "${CMAKE_CURRENT_LIST_DIR}/yoke.service.in" yoke_unit)
string(CONFIGURE "${yoke_unit}" yoke_unit @ONLY)
yoke_install_text("${yoke_prefix}/lib/systemd/system/yoke.service" "${yoke_unit}")
