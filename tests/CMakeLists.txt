# Tests are found by where they lie, so adding one needs no change here:
#   unit/test_X.c      a cmocka program on the static layers                        label core
#   sim/*.c            together, the simulator                                      label core
#   divide/test_X.c    the divider on a simulated cluster                           label core
#   api/test_X.c       a cmocka program on OpenCL alone, run over each transport    label api
#   cluster/test_X.sh  a script, given the build folder; cluster/*.c are its aids   label cluster
#   faults/test_X.sh   the same, with the programs that are listed below            label cluster
#   generated/         the generator of kernels, and scripts like those               label cluster
#   cuda/              scripts like those, which need nvcc, and the translator's test
#   openmp/            scripts like those, for yoke cc, and their programs
#   kernel/            the access analysis, which needs LLVM                        label core
#   mpi/               programs that need MPI themselves
#   fuzz/fuzz_X.c      with fuzz/X/*.c, a libFuzzer target, with -DYOKE_FUZZ=ON     label fuzz
#   study/             a client on the static layers, and sources, for the analyser's scripts
#   fpga/              yoke synth and the simulated FPGA                            label cluster
#   ipsec/             yoke-ipsec and its benchmark                                 label ipsec
#   linpack/           yoke-linpack, its shares and its benchmark                   label linpack
#   mirror/            the preloaded library, on a switchboard without MPI
#   mock/              a driver and links for the node of test_node and fuzz_node
#   ocean/             yoke-ocean and its benchmark                                 label ocean
pkg_check_modules(CMOCKA QUIET IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  message(STATUS "Leaving out the tests: cmocka (libcmocka-dev) was not found")
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
set(YOKE_TEST_SECONDS 180 CACHE STRING "Time limit of each test")
set(YOKE_FUZZ_RUNS 30000 CACHE STRING "Inputs that each fuzz target is given as a test")

function(yoke_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT ${YOKE_TEST_SECONDS})
  # Neither the user's config file nor a Slurm allocation may choose a test's nodes.
  # PoCL would compile each kernel again for each size of work-group, which is much of the time.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
                       "YOKE_CONFIG=/dev/null;SLURM_JOB_ID=;POCL_WORK_GROUP_SPECIALIZATION=0")
  if(label STREQUAL "cluster") # the longer ones start first, and the short ones fill the gaps
    set_tests_properties(${name} PROPERTIES COST 10)
  endif()
endfunction()

function(yoke_layered_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE yoke_node yoke_client m)
  target_link_options(${name} PRIVATE $<$<BOOL:${YOKE_LTO}>:-fno-lto>) # links much sooner
endfunction()

function(yoke_opencl_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_SOURCE_DIR}/include)
  target_link_libraries(${name} PRIVATE api_rig yoke_ext Threads::Threads m)
endfunction()

# The sanitizer and fuzz builds make these two targets and nothing else.
add_custom_target(core_tests)
add_custom_target(fuzz_tests)

# These take long and only compute, so they can make do with the cores that others leave idle. Each
# has one thread, in which ThreadSanitizer could find nothing.
set(patient_tests balancing collectives divide footprint partition ptx shapes shares sim)
list(TRANSFORM patient_tests PREPEND test_)
add_library(no_threads OBJECT unit/no_threads.c)
target_link_options(no_threads INTERFACE LINKER:--wrap=pthread_create)

function(yoke_core_test name)
  yoke_layered_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE PkgConfig::CMOCKA)
  if(name IN_LIST patient_tests)
    target_link_libraries(${name} PRIVATE no_threads)
    if(YOKE_SANITIZE STREQUAL "thread")
      return()
    endif()
  endif()
  add_dependencies(core_tests ${name})
  yoke_test(${name} core ${name})
  if(name IN_LIST patient_tests)
    set_tests_properties(${name} PROPERTIES LABELS "core;patient" TIMEOUT 600)
  endif()
endfunction()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  cmake_path(GET source STEM name)
  yoke_core_test(${name} ${source})
endforeach()

if(TARGET yoke_kernel)
  add_library(kernel_compile OBJECT kernel/compile.c)
  target_include_directories(kernel_compile PRIVATE .)
  target_compile_definitions(kernel_compile PRIVATE YOKE_CLANG="${YOKE_CLANG}")
  target_link_libraries(kernel_compile PUBLIC yoke_kernel)
  yoke_core_test(test_kernel_analysis kernel/test_kernel_analysis.c)
  target_link_libraries(test_kernel_analysis PRIVATE kernel_compile)
endif()

if(TARGET yoke_tuner)
  yoke_core_test(test_tuner kernel/test_tuner.c)
  target_link_libraries(test_tuner PRIVATE kernel_compile yoke_tuner)
endif()

file(GLOB sim_sources CONFIGURE_DEPENDS sim/*.c)
if(sim_sources)
  yoke_core_test(test_sim ${sim_sources})
endif()

add_library(divide_rig OBJECT divide/cluster.c divide/kernels.c divide/rig.c)
target_include_directories(divide_rig PRIVATE . ../src)
yoke_core_test(test_divide divide/test_divide.c $<TARGET_OBJECTS:divide_rig>)
yoke_core_test(test_shares divide/test_shares.c $<TARGET_OBJECTS:divide_rig>)

file(GLOB api_tests CONFIGURE_DEPENDS api/test_*.c)
file(GLOB api_support CONFIGURE_DEPENDS api/*.c)
list(FILTER api_support EXCLUDE REGEX "/test_[^/]*$")
add_library(api_rig STATIC ${api_support})
target_include_directories(api_rig PUBLIC ${CMAKE_SOURCE_DIR}/include)
target_link_libraries(api_rig PUBLIC OpenCL::OpenCL PkgConfig::CMOCKA)
foreach(source ${api_tests})
  cmake_path(GET source STEM name)
  string(REGEX REPLACE "^test_" "api_" name ${name})
  yoke_opencl_program(${name} ${source})
  # Once its handshake is over, tcp is the simplest link, so only the tests of transfers take it.
  set(transports shm tls)
  set(stays_in_client "absent|optional|errors_images|errors_objects|image_objects|queries|touches")
  if(name MATCHES "image_kernels|programs|${stays_in_client}") # the link plays little part in these
    set(transports shm)
  elseif(name MATCHES "transfers|random|rectangles|processes|threads")
    list(APPEND transports tcp)
  endif()
  if(TARGET yoke-rank AND NOT name MATCHES "${stays_in_client}")
    list(APPEND transports mpi)
  endif()
  foreach(transport ${transports})
    yoke_test(${name}_${transport} api
              ${CMAKE_BINARY_DIR}/bin/yoke run -n 2 --transport ${transport} -- $<TARGET_FILE:${name}>)
    # In turn, so that only the first compiles the kernels.
    set_tests_properties(${name}_${transport} PROPERTIES RESOURCE_LOCK ${name})
  endforeach()
  # The others have threads or callbacks that enqueue, or bytes that depend on addresses.
  if(TARGET yoke-rank AND NOT name MATCHES "${stays_in_client}"
     AND NOT name MATCHES "balancer|events|host_memory$|kernels|programs|threads")
    yoke_test(${name}_replicated api
              ${CMAKE_BINARY_DIR}/bin/yoke run -n 3 --replicate -- $<TARGET_FILE:${name}>)
    set_tests_properties(${name}_replicated PROPERTIES RESOURCE_LOCK ${name})
  endif()
endforeach()

# These also run under the sanitizers, for the threads and lifetimes of the client and the node.
foreach(name events host_memory_edges image_random kernels lifetimes maps random threads)
  add_dependencies(core_tests api_${name})
  set_property(TEST api_${name}_shm APPEND PROPERTY LABELS core)
endforeach()
add_dependencies(core_tests yoke)

if(TARGET yoke-rank)
  yoke_core_test(test_link_mpi mpi/test_link_mpi.c)
  target_link_libraries(test_link_mpi PRIVATE yoke_mpi)
  yoke_layered_program(copy_client mpi/copy_client.c)
  yoke_opencl_program(mpi_client mpi/mpi_client.c)
  target_link_libraries(mpi_client PRIVATE PkgConfig::OPEN_MPI)
endif()

if(TARGET yoke_ranks)
  add_executable(partition openmp/partition.c)
  target_link_libraries(partition PRIVATE yoke_ranks m)
  yoke_test(openmp_partition cluster bash ${CMAKE_CURRENT_SOURCE_DIR}/openmp/partition.sh
            ${CMAKE_BINARY_DIR})
endif()

file(GLOB shims CONFIGURE_DEPENDS cluster/shim/*.c)
foreach(source ${shims})
  cmake_path(GET source STEM name)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
endforeach()

file(GLOB cluster_programs CONFIGURE_DEPENDS cluster/*.c)
foreach(source ${cluster_programs})
  cmake_path(GET source STEM name)
  yoke_opencl_program(${name} ${source})
endforeach()

# The kernels, built for the host, call back into it.
file(GLOB generator_sources CONFIGURE_DEPENDS generated/*.c)
add_executable(generated ${generator_sources})
set_target_properties(generated PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(generated PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
add_dependencies(generated quarantine)
target_link_libraries(generated PRIVATE yoke_study yoke_footprint OpenCL::OpenCL ${CMAKE_DL_LIBS})

foreach(folder cluster cuda faults generated openmp)
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/test_*.sh)
  foreach(script ${scripts})
    cmake_path(GET script STEM name)
    string(REGEX REPLACE "^test_" "${folder}_" name ${name})
    yoke_test(${name} cluster bash ${script} ${CMAKE_BINARY_DIR})
  endforeach()
endforeach()

if(TARGET yoke-rank)
  # A rank outlives its clients, so the sanitizers watch how it releases what they leave.
  add_dependencies(core_tests job_client)
  set_property(TEST cluster_job_clients APPEND PROPERTY LABELS core)
endif()

add_library(workload STATIC faults/cells.c faults/judge.c faults/round.c faults/stage.c
                            faults/workload.c)
target_link_libraries(workload PUBLIC api_rig)
add_executable(campaign_director faults/campaign_director.c faults/fault.c faults/site.c)
add_custom_target(fault_tests)
add_dependencies(fault_tests yoke yoke_icd campaign_director)
foreach(name campaign_client odd_client steady_client)
  yoke_opencl_program(${name} faults/${name}.c)
  target_link_libraries(${name} PRIVATE workload)
  add_dependencies(fault_tests ${name})
endforeach()

# These run many processes at once, most with timeouts of a second or two. On two cores, where
# scripts/test.sh runs three tests at a time, each has the machine to itself.
set_tests_properties(cluster_job_cuts cluster_job_silence faults_campaign faults_clients
                     faults_crowd PROPERTIES PROCESSORS 3)
# Their native runs, or their nodes that may be on different machines, build common programs and
# take no turns in PoCL's cache.
foreach(name balancer clocks collectives job_hosts trace)
  set_tests_properties(cluster_${name} PROPERTIES RESOURCE_LOCK pocl_cache COST 20)
endforeach()
set_property(TEST cluster_balancer APPEND PROPERTY RESOURCE_LOCK api_balancer)

file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/fuzz_*.c)
if(NOT TARGET yoke_ptx)
  list(FILTER fuzz_targets EXCLUDE REGEX "fuzz_ptx")
endif()
foreach(source ${fuzz_targets})
  cmake_path(GET source STEM name)
  string(REGEX REPLACE "^fuzz_" "" folder ${name})
  file(GLOB parts CONFIGURE_DEPENDS fuzz/${folder}/*.c)
  if(YOKE_FUZZ)
    yoke_layered_program(${name} ${source} ${parts})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzz_tests ${name})
    set(runs ${YOKE_FUZZ_RUNS})
    if(name MATCHES "fuzz_(node|study|footprint|pragmas|ptx)") # each of their inputs is a whole session, or many steps
      math(EXPR runs "${runs} / 10")
    endif()
    yoke_test(${name} fuzz ${name} -seed=1 -runs=${runs} -timeout=20
              -entropic_scale_per_exec_time=0) # so that the seed alone decides
  else()
    # Compiled even so, which keeps the target in step with the code and in clang-tidy's database.
    add_library(${name} OBJECT ${source} ${parts})
    target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${name} PRIVATE yoke_node yoke_client)
  endif()
endforeach()

if(TARGET ocean_models)
  add_subdirectory(ocean)
endif()

add_subdirectory(fpga)
add_subdirectory(ipsec)

if(TARGET yoke-linpack)
  foreach(name input runs)
    yoke_test(linpack_${name} linpack bash ${CMAKE_CURRENT_SOURCE_DIR}/linpack/test_${name}.sh
              ${CMAKE_BINARY_DIR})
  endforeach()
  add_executable(linpack_shares linpack/test_shares.c ${CMAKE_SOURCE_DIR}/apps/linpack/shares.c
                                ${CMAKE_SOURCE_DIR}/apps/linpack/fail.c)
  target_include_directories(linpack_shares PRIVATE ${CMAKE_SOURCE_DIR}/apps)
  target_link_libraries(linpack_shares PRIVATE yoke_ext PkgConfig::OPEN_MPI PkgConfig::CMOCKA m)
  yoke_test(linpack_shares linpack linpack_shares)
endif()
target_link_libraries(fuzz_ipsec PRIVATE ipsec_protocol)
target_sources(fuzz_linpack PRIVATE ${CMAKE_SOURCE_DIR}/apps/linpack/input.c)
target_include_directories(fuzz_linpack PRIVATE ${CMAKE_SOURCE_DIR}/apps)

add_subdirectory(mirror)
target_sources(fuzz_elf PRIVATE ${CMAKE_SOURCE_DIR}/src/cli/elf_file.c)
target_sources(fuzz_mirror PRIVATE ${CMAKE_SOURCE_DIR}/src/mirror/record.c)

target_link_libraries(fuzz_pragmas PRIVATE yoke_pragmas)
target_sources(test_spans PRIVATE ${CMAKE_SOURCE_DIR}/src/front/openmp/runtime/spans.c)

# Never built. It tells clang-tidy how to read them.
file(GLOB openmp_programs CONFIGURE_DEPENDS openmp/programs/*.c)
add_library(openmp_programs OBJECT EXCLUDE_FROM_ALL ${openmp_programs})
target_compile_options(openmp_programs PRIVATE -w)

if(TARGET yoke_ptx)
  yoke_core_test(test_ptx cuda/test_ptx.c)
  target_link_libraries(test_ptx PRIVATE yoke_ptx)
  target_link_libraries(fuzz_ptx PRIVATE yoke_ptx)
endif()

yoke_layered_program(study_client study/study_client.c)
# The parts of the analyser that need no LLVM.
foreach(part conditionals expand names options)
  target_sources(fuzz_study PRIVATE ${CMAKE_SOURCE_DIR}/src/analyser/${part}.c)
endforeach()

# Its OpenCL functions take the place of the loader's, and its wrappers that of the functions named.
file(GLOB mock_sources CONFIGURE_DEPENDS mock/*.c)
add_library(mock_node OBJECT ${mock_sources})
target_include_directories(mock_node PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mock_node PRIVATE yoke_node)
foreach(wrapped clock_gettime sched_yield yk_sleep_wait yk_warn yk_thread_start yk_builder_add
                yk_exchange_create yk_fpga_find)
  target_link_options(mock_node INTERFACE LINKER:--wrap=${wrapped})
endforeach()
target_link_libraries(fuzz_node PRIVATE mock_node)
target_link_libraries(test_node PRIVATE mock_node)
