cmake_minimum_required(VERSION 3.25)
project(collsim VERSION 0.1.0 LANGUAGES CXX)

option(COLLSIM_WITH_SIMGRID "Build `collsim sim`, and the tests" ON)
option(COLLSIM_WITH_CUDA "Build the CUDA back end if nvcc is found" ON)
option(COLLSIM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Fused multiply-adds would make results differ in the last digit from one processor to another.
set(flags -Wall -Wextra -Wpedantic -Wshadow -Wconversion -ffp-contract=off
          -fno-semantic-interposition $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")
# GCC collects its garbage less often, which makes a unity bundle a tenth faster to compile.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1000000>")
include_directories(${PROJECT_SOURCE_DIR})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/hot_sources.cmake)

add_subdirectory(models/base)
add_subdirectory(algorithms)
add_subdirectory(models)
add_subdirectory(algorithms/formats)
add_subdirectory(traces)
add_subdirectory(sim)
add_subdirectory(emu)
add_subdirectory(mpi)
add_subdirectory(reports)
add_subdirectory(cli)
if(pybind11_FOUND)
  add_subdirectory(python)
endif()
include(cmake/install.cmake)
include(cmake/package.cmake)

if(COLLSIM_BUILD_TESTS AND COLLSIM_WITH_SIMGRID)
  enable_testing()
  add_subdirectory(tests)
endif()
