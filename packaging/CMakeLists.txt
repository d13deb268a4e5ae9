# Every install rule. The programs find one another by relative paths, so an installation has the
# layout of the build folder on every system: lib/, and never lib64/ or a multiarch folder.

# Builds what is installed, without the tests.
add_custom_target(product)

# Installs a folder's programs and shared libraries, each at the place that it has in the build.
function(yoke_install_folder folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
      get_target_property(place ${target} RUNTIME_OUTPUT_DIRECTORY)
    elseif(type STREQUAL "SHARED_LIBRARY")
      get_target_property(place ${target} LIBRARY_OUTPUT_DIRECTORY)
    else()
      continue()
    endif()
    file(RELATIVE_PATH place ${CMAKE_BINARY_DIR} ${place})
    if(place MATCHES "^(bin|lib|libexec)(/|$)")
      # An MPI or OpenCL library outside the system's folders must be found on hosts where no
      # login script has set LD_LIBRARY_PATH.
      set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target} DESTINATION ${place})
      add_dependencies(product ${target})
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  list(FILTER subfolders EXCLUDE REGEX "/(tests|packaging)$")
  foreach(subfolder ${subfolders})
    yoke_install_folder(${subfolder})
  endforeach()
endfunction()

yoke_install_folder(${PROJECT_SOURCE_DIR})

# ---- For programs that are built on Yoke ----

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include FILES_MATCHING PATTERN *.h)

add_library(Yoke INTERFACE)
target_include_directories(Yoke INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(Yoke INTERFACE yoke_ext OpenCL::OpenCL)
install(TARGETS Yoke yoke_ext EXPORT YokeTargets ARCHIVE DESTINATION lib)
add_dependencies(product yoke_ext)
install(EXPORT YokeTargets NAMESPACE Yoke:: DESTINATION lib/cmake/Yoke)

if(TARGET yoke_ranks)
  install(TARGETS yoke_ranks ARCHIVE DESTINATION lib)
  add_dependencies(product yoke_ranks)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(YokeConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES YokeConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/YokeConfigVersion.cmake
        DESTINATION lib/cmake/Yoke)

configure_file(yoke.pc.in yoke.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/yoke.pc DESTINATION lib/pkgconfig)

# ---- Manuals and completion ----

# The --help of `program` fills the page's lists.
function(yoke_man_page name section program)
  set(page ${name}.${section})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/man)
  add_custom_command(OUTPUT ${page}
                     COMMAND bash ${source}/generate.sh ${source}/${page}.in ${page}
                             ${PROJECT_VERSION} $<TARGET_FILE:${program}>
                     DEPENDS man/${page}.in man/generate.sh man/lists.awk ${program}
                     VERBATIM)
  set(man_pages ${man_pages} ${page} PARENT_SCOPE)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page} DESTINATION share/man/man${section})
endfunction()

yoke_man_page(yoke 1 yoke)
yoke_man_page(yoke-demo 1 yoke-demo)
yoke_man_page(yoke-config 5 yoke)
yoke_man_page(yoke-hostfile 5 yoke)
foreach(program yoke-bench yoke-ipsec yoke-linpack yoke-ocean)
  if(TARGET ${program})
    yoke_man_page(${program} 1 ${program})
  endif()
endforeach()

# Each function that a page of section 3 lists under NAME gets a page that leads there.
function(yoke_man_aliases name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS man/${name}.3.in)
  file(READ man/${name}.3.in text)
  if(NOT text MATCHES "\n\\.SH NAME\n([^.]*)[ \n]\\\\-[ \n]")
    message(FATAL_ERROR "${name}.3.in has no list of names; begin it with .SH NAME and \"a, b \\\\- ...\"")
  endif()
  string(REPLACE "\\-" "-" names "${CMAKE_MATCH_1}")
  string(REGEX MATCHALL "[A-Za-z0-9_-]+" names "${names}")
  list(REMOVE_ITEM names ${name})
  foreach(alias ${names})
    file(CONFIGURE OUTPUT ${alias}.3 CONTENT ".so man3/${name}.3\n")
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${alias}.3 DESTINATION share/man/man3)
  endforeach()
endfunction()

file(GLOB library_pages CONFIGURE_DEPENDS man/*.3.in)
foreach(template ${library_pages})
  cmake_path(GET template STEM name)
  yoke_man_page(${name} 3 yoke)
  yoke_man_aliases(${name})
endforeach()
add_custom_target(man_pages ALL DEPENDS ${man_pages})
add_dependencies(product man_pages)

install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME yoke)

# The pages keep their places, so that the links between them hold.
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
        DESTINATION share/doc/yoke)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/yoke)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*)
list(FILTER examples EXCLUDE REGEX "/CMakeLists.txt$")
install(FILES config ${examples}
        DESTINATION share/doc/yoke/examples)

install(SCRIPT install-located.cmake)

# ---- The Debian package ----

add_custom_target(deb
                  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/deb/build.sh ${CMAKE_BINARY_DIR}
                          ${CMAKE_BINARY_DIR}
                  VERBATIM USES_TERMINAL)
add_dependencies(deb product)
