# A sanitizer's run time must be loaded first, and so cannot be in a program with a preload.
if(YOKE_SANITIZE OR YOKE_FUZZ)
  return()
endif()

add_executable(mirror_board board.c)
target_link_libraries(mirror_board PRIVATE yoke_base)

add_executable(mirror_witness witness.c witness_files.c witness_processes.c)
target_include_directories(mirror_witness PRIVATE ..)

add_library(mirror_client MODULE client.c)
set_target_properties(mirror_client PROPERTIES OUTPUT_NAME yoke
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

yoke_test(mirror_copies cluster bash ${CMAKE_CURRENT_SOURCE_DIR}/test_copies.sh ${CMAKE_BINARY_DIR})
