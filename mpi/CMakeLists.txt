set(libraries ${CMAKE_INSTALL_FULL_LIBDIR}/collsim)
cmake_path(RELATIVE_PATH libraries BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE libraries_from_programs)

file(GLOB sources CONFIGURE_DEPENDS launch/*.cpp)
add_library(collsim_mpi_launch STATIC ${sources} settings.cpp)
target_link_libraries(collsim_mpi_launch PUBLIC collsim_plan)
target_compile_definitions(collsim_mpi_launch PRIVATE COLLSIM_SMPIMAIN="${SMPIMAIN}"
                           COLLSIM_MPI_LIBRARIES="${libraries_from_programs}")

function(add_preloaded_library target)
  add_library(${target} SHARED ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--as-needed
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/collsim)
  add_dependencies(collsim_mpi_libraries ${target})
endfunction()
add_custom_target(collsim_mpi_libraries)

# What needs no MPI. It must not link SimGrid, which has MPI functions of its own. Plug-ins find all
# of the public interface in it.
file(GLOB sources CONFIGURE_DEPENDS core/*.cpp)
add_preloaded_library(collsim_mpi_core ${sources} settings.cpp $<TARGET_OBJECTS:collsim_algorithms>
                      $<TARGET_OBJECTS:collsim_point>)
target_link_libraries(collsim_mpi_core PUBLIC collsim_plugin fmt::fmt otf2
                      PRIVATE collsim_formats nlohmann_json::nlohmann_json)

file(GLOB sources CONFIGURE_DEPENDS pmpi/*.cpp)
list(FILTER sources EXCLUDE REGEX "_environment\\.cpp$")
function(add_pmpi_library name mpi)
  add_preloaded_library(collsim_${name} ${sources} ${ARGN})
  target_compile_options(collsim_${name} PRIVATE -fno-plt -fvisibility-inlines-hidden)
  target_link_libraries(collsim_${name} PRIVATE collsim_mpi_core Boost::headers ${mpi})
  target_compile_definitions(collsim_${name} PRIVATE COLLSIM_MPI_NAME="${name}" OMPI_SKIP_MPICXX
                             MPICH_SKIP_MPICXX)
endfunction()

if(ompi_FOUND)
  add_pmpi_library(openmpi PkgConfig::ompi pmpi/real_environment.cpp)
endif()
if(mpich_FOUND)
  add_pmpi_library(mpich PkgConfig::mpich pmpi/real_environment.cpp)
endif()
if(TARGET smpi)
  add_pmpi_library(smpi smpi pmpi/smpi_environment.cpp ../sim/simgrid/smpi.cpp)
  foreach(compiler smpicc smpicxx)
    find_program(${compiler}_path ${compiler} HINTS ${simgrid_PREFIX}/bin REQUIRED)
    set(compiler_path ${${compiler}_path})
    configure_file(smpi_compiler.sh.in ${PROJECT_BINARY_DIR}/collsim-${compiler} @ONLY)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/collsim-${compiler} TYPE BIN)
  endforeach()
endif()
