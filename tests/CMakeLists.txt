pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(TESSERA_PYTHON NAMES python3 HINTS /usr/bin REQUIRED DOC "A Python with pytest and VTK")

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.c)
if(CMAKE_CUDA_COMPILER)
  file(GLOB_RECURSE unit_cuda_sources CONFIGURE_DEPENDS unit/*.cu)
endif()
add_executable(unit_tests ${unit_sources} ${unit_cuda_sources})
target_link_libraries(unit_tests PRIVATE tessera_core PkgConfig::CMOCKA)
foreach(benchmark assembled overlap)
  add_executable(${benchmark} benchmarks/${benchmark}.c)
  target_link_libraries(${benchmark} PRIVATE tessera_core)
endforeach()
add_library(traffic MODULE benchmarks/traffic.c)
target_link_libraries(traffic PRIVATE tessera_options MPI::MPI_C)
set_target_properties(unit_tests assembled overlap traffic PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(TESSERA_SANITIZE)
  add_executable(leaky_tessera ${PROJECT_SOURCE_DIR}/app/main.c leaks/planted.c)
  target_link_libraries(leaky_tessera PRIVATE tessera_core -Wl,--wrap=PetscFinalize)
  set_target_properties(leaky_tessera PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

# Looking for networks doubles a short run. The PRTE names are Open MPI 5's.
set(environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=^ucx,rdma
  TESSERA=$<TARGET_FILE:tessera> MPIEXEC=${MPIEXEC_EXECUTABLE})

function(add_tessera_test name device)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment};TESSERA_DEVICE=${device}" LABELS ${device} SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

# The sanitizers take one count of ranks: the first that is above 1, if there is one.
function(add_suite suite devices)
  set(listed_suites ${listed_suites} ${suite} PARENT_SCOPE)
  set(counts ${ARGN})
  if(TESSERA_SANITIZE AND ARGC GREATER 3)
    set(counts ${ARGV3})
  endif()
  foreach(device ${devices})
    foreach(ranks ${counts})
      add_tessera_test(${suite}_${device}_${ranks} ${device}
        ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:unit_tests> ${suite})
    endforeach()
  endforeach()
endfunction()

add_suite(expression cpu 1)
add_suite(schedule cpu 1)
add_suite(dofs cpu 1 4 7)
add_suite(ghost "cpu;cuda" 1 4)
add_suite(kernels "cpu;cuda" 1)
add_suite(loop "cpu;cuda" 1 3)
add_suite(masks "cpu;cuda" 1)
add_suite(hanging "cpu;cuda" 1 2 3 4 5)
add_suite(multigrid "cpu;cuda" 1 3)
add_suite(launcher "cpu;cuda" 1)
add_suite(tiles "cpu;cuda" 1 2 3 4)
add_suite(elasticity "cpu;cuda" 1 2 3 4)
add_suite(simplices "cpu;cuda" 1 3)
add_suite(bisection cpu 1 5)
add_suite(jacobian "cpu;cuda" 1 3)
add_suite(tangents "cpu;cuda" 1 3)
add_suite(gpu_choice cpu 1)
add_suite(device cuda 1)
# A suite is named after its file. One that has no line above runs on one rank of each device.
foreach(file ${unit_sources})
  if(file MATCHES "/test_([^/]*)\\.c$")
    if(NOT CMAKE_MATCH_1 IN_LIST listed_suites)
      add_suite(${CMAKE_MATCH_1} "cpu;cuda" 1)
    endif()
  endif()
endforeach()

foreach(stage 1,3,2,0 2,3,2,0 1,4,2,0 1,3,3,0 1,3,2,1)
  add_tessera_test(stage_${stage} cpu ${CMAKE_C_COMPILER} -std=c11 -fsyntax-only -I${PROJECT_SOURCE_DIR}
    -DSTAGE=${stage} ${CMAKE_CURRENT_SOURCE_DIR}/compile/stage.c)
  if(NOT stage STREQUAL 1,3,2,0)
    set_tests_properties(stage_${stage} PROPERTIES PASS_REGULAR_EXPRESSION "static.assert.* failed.*past the largest extent")
  endif()
endforeach()

set(pytest ${TESSERA_PYTHON} -B -m pytest -q -p no:cacheprovider)
file(GLOB_RECURSE system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(file ${system_tests})
  get_filename_component(name ${file} NAME_WE)
  set(devices cpu cuda)
  if(name MATCHES "^test_(benchmark|check_layout|install|scale|slurm|tools|browser|verify|tutorials)$") # these look at what surrounds the program
    if(TESSERA_SANITIZE)
      continue()
    endif()
    set(devices cpu)
  elseif(name STREQUAL test_leaks)
    if(NOT TESSERA_SANITIZE)
      continue()
    endif()
    set(devices cpu)
  endif()
  foreach(device ${devices})
    add_tessera_test(${name}_${device} ${device} ${pytest} ${file})
  endforeach()
endforeach()
if(NOT TESSERA_SANITIZE)
  set_tests_properties(test_scale_cpu PROPERTIES RUN_SERIAL ON) # its 64 ranks yield to any other busy process
endif()

# The quick tier is "ctest -C quick -L quick": these unit suites, and the system tests that are marked quick.
# A layer's folder without such a test fails.
if(TESSERA_SANITIZE)
  return()
endif()
set_property(TEST expression_cpu_1 dofs_cpu_4 ghost_cpu_4 loop_cpu_3 schedule_cpu_1 multigrid_cpu_1 launcher_cpu_1
  gpu_choice_cpu_1 APPEND PROPERTY LABELS quick)
foreach(folder configs ${layers})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system/${folder})
    add_tessera_test(quick_${folder} cpu ${pytest} -m quick ${CMAKE_CURRENT_SOURCE_DIR}/system/${folder}
      CONFIGURATIONS quick)
    set_property(TEST quick_${folder} APPEND PROPERTY LABELS quick)
  endif()
endforeach()
