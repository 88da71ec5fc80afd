find_package(GTest REQUIRED)

include(GoogleTest)

add_library(test_support OBJECT support/support.cpp)
target_link_libraries(test_support PRIVATE collsim_base GTest::gmock)
target_compile_definitions(test_support PRIVATE COLLSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Apart from the others, so that it is small enough to carry to a machine with a GPU.
file(GLOB emu_sources CONFIGURE_DEPENDS emu/*.cpp)
add_executable(collsim_emu_tests ${emu_sources} support/conformance.cpp)
target_link_libraries(collsim_emu_tests PRIVATE test_support collsim_emu collsim_algorithms GTest::gmock_main)
target_compile_options(collsim_emu_tests PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp fuzz/targets.cpp */*_test.cpp)
list(FILTER sources EXCLUDE REGEX "/(oracle|emu)/[^/]*$|/support\\.cpp$")
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/oracle/oracle.cpp)
add_executable(collsim_tests ${sources})
target_link_libraries(collsim_tests PRIVATE test_support collsim_studies Boost::headers
                                            GTest::gmock_main nlohmann_json::nlohmann_json PkgConfig::simgrid)
# A bundle for each folder, so that a new file cannot bring two others' names together.
set_target_properties(collsim_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${folder})
endforeach()
# Test code is most of the compile time, and gains nothing from the optimiser.
target_compile_options(collsim_tests PRIVATE -O0)
set_property(SOURCE support/program.cpp PROPERTY COMPILE_DEFINITIONS
             COLLSIM_PROGRAM="$<TARGET_FILE:collsim>")
add_dependencies(collsim_tests collsim)

foreach(tests collsim_tests collsim_emu_tests)
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 600)
endforeach()
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/slow_tests.cmake)

if(COLLSIM_FUZZ)
  # These few sources spare the fuzzer the build of the whole simulator.
  add_executable(collsim_fuzz fuzz/entry.cpp fuzz/targets.cpp ../sim/plan/request_text.cpp
                              ../sim/run/loggops_params.cpp ../sim/studies/study.cpp ../sim/studies/sweep_store.cpp)
  target_link_libraries(collsim_fuzz PRIVATE collsim_formats collsim_traces nlohmann_json::nlohmann_json
                                             yaml-cpp::yaml-cpp)
  target_link_options(collsim_fuzz PRIVATE -fsanitize=fuzzer)
else()
  # Only so that it is linted.
  add_library(fuzz_entry OBJECT fuzz/entry.cpp)
  target_link_libraries(fuzz_entry PRIVATE collsim_base)
endif()

# Here so that it is linted; tests/bench/overhead.sh builds it with mpicxx.
if(ompi_FOUND)
  add_library(mpi_benchmark OBJECT bench/mpi_allreduce.cpp)
  target_compile_definitions(mpi_benchmark PRIVATE OMPI_SKIP_MPICXX)
  target_link_libraries(mpi_benchmark PRIVATE PkgConfig::ompi)
endif()

# The comparison of a library's profile with the real library.
function(add_oracle name mpi)
  add_executable(${name}_traffic oracle/traffic.cpp oracle/${name}_observer.cpp)
  target_compile_definitions(${name}_traffic PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(${name}_traffic PRIVATE ${mpi})
  set_target_properties(${name}_traffic PROPERTIES ENABLE_EXPORTS ON)
  # The library's own leaks are not ours to find.
  target_compile_options(${name}_traffic PRIVATE -fno-sanitize=all)
  target_link_options(${name}_traffic PRIVATE -fno-sanitize=all)
  target_sources(collsim_tests PRIVATE oracle/${name}_test.cpp)
  string(TOUPPER ${name} macro)
  set_property(SOURCE oracle/${name}_test.cpp PROPERTY COMPILE_DEFINITIONS
               COLLSIM_${macro}_TRAFFIC="$<TARGET_FILE:${name}_traffic>")
  add_dependencies(collsim_tests ${name}_traffic)
endfunction()
if(ompi_FOUND)
  add_oracle(open_mpi PkgConfig::ompi)
endif()
if(mpich_FOUND)
  add_oracle(mpich PkgConfig::mpich)
endif()

add_library(conformance_plugin MODULE mpi/conformance_plugin.cpp support/conformance.cpp)
target_link_libraries(conformance_plugin PRIVATE collsim_plugin)
file(GLOB program_sources CONFIGURE_DEPENDS mpi/program/*.cpp)
foreach(mpi openmpi mpich smpi)
  if(NOT TARGET collsim_${mpi})
    continue()
  elseif(mpi STREQUAL smpi)
    add_library(program_smpi MODULE ${program_sources})
    set_target_properties(program_smpi PROPERTIES PREFIX "" SUFFIX "")
    target_link_libraries(program_smpi PRIVATE collsim_smpi smpi)
    # SMPI declares its functions weak, so no library seems needed.
    target_link_options(program_smpi PRIVATE LINKER:--no-as-needed)
  else()
    add_executable(program_${mpi} ${program_sources})
    target_link_libraries(program_${mpi} PRIVATE $<IF:$<STREQUAL:${mpi},mpich>,PkgConfig::mpich,PkgConfig::ompi>)
  endif()
  target_compile_definitions(program_${mpi} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_compile_options(program_${mpi} PRIVATE -O1)
  add_dependencies(collsim_tests program_${mpi} collsim_${mpi} conformance_plugin)
endforeach()

# Likewise; the test builds it against the installed package.
add_library(package_example OBJECT package/user.cpp)
target_link_libraries(package_example PRIVATE collsim::collsim)
add_test(NAME Package.WorksOnceInstalled
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/test.sh ${PROJECT_BINARY_DIR}
                 -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                 -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS})

add_test(NAME Validation.TrainingSteps COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/validation/training.py)
add_test(NAME Validation.NoErrorHasGrown COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/validation/check_errors.py)
set_tests_properties(Validation.NoErrorHasGrown Validation.TrainingSteps PROPERTIES SKIP_RETURN_CODE 77
                     ENVIRONMENT COLLSIM_PROGRAM=$<TARGET_FILE:collsim>)

if(TARGET collsim_openmpi AND TARGET collsim_smpi)
  add_test(NAME Examples.mpi_tutorial COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/mpi_tutorial.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(Examples.mpi_tutorial PROPERTIES SKIP_RETURN_CODE 77)
endif()

foreach(page README docs/lessons docs/networks)
  cmake_path(GET page STEM name)
  add_test(NAME Examples.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/examples.sh $<TARGET_FILE:collsim>
                                         ${PROJECT_SOURCE_DIR}/${page}.md)
  set_tests_properties(Examples.${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

if(TARGET collsim_python)
  set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python COLLSIM_PROGRAM=$<TARGET_FILE:collsim> CXX=${CMAKE_CXX_COMPILER})
  foreach(name commands interpreter algorithms notebook)
    add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider
                                         ${CMAKE_CURRENT_SOURCE_DIR}/python/test_${name}.py)
    set_tests_properties(Python.${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
  endforeach()
endif()
