file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_library(collsim_emu STATIC ${sources})
# libfabric is loaded at run time, so only its headers are needed here.
target_include_directories(collsim_emu SYSTEM PUBLIC ${libfabric_INCLUDE_DIRS})
target_link_libraries(collsim_emu PUBLIC collsim_algorithms
                      PRIVATE PkgConfig::hwloc PkgConfig::pmix ${CMAKE_DL_LIBS})
set_source_files_properties(memory/reduction.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)

if(TARGET CUDA::cudart_static)
  target_sources(collsim_emu PRIVATE gpu/kernels.cu)
  target_link_libraries(collsim_emu PRIVATE CUDA::cudart_static)
  set_source_files_properties(gpu/cuda_device.cpp PROPERTIES COMPILE_DEFINITIONS COLLSIM_HAS_CUDA)
endif()
