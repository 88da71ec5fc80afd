# Apart, so that the libraries for real MPI programs can have it without SimGrid.
file(GLOB sources CONFIGURE_DEPENDS point/*.cpp)
add_library(collsim_point STATIC ${sources})
target_link_libraries(collsim_point PUBLIC collsim_algorithms collsim_models PRIVATE Boost::headers)

# A source with options of its own joins no unity bundle, so the many hot ones are a target.
file(GLOB hot CONFIGURE_DEPENDS engine/*.cpp nic/*/*.cpp transport/*.cpp host/page_faults.cpp host/thread_blocks.cpp
     run/folding.cpp run/link_partition.cpp run/rank_driver.cpp run/rank_program.cpp run/sim_replay.cpp run/simulator.cpp)
add_library(collsim_sim_hot OBJECT ${hot})
target_link_libraries(collsim_sim_hot PRIVATE collsim_point)
target_compile_options(collsim_sim_hot PRIVATE ${hot_options})
hot_sources(point/rank_map.cpp)

file(GLOB sources CONFIGURE_DEPENDS host/*.cpp nic/*.cpp run/*.cpp)
list(REMOVE_ITEM sources ${hot})
add_library(collsim_sim STATIC ${sources} $<TARGET_OBJECTS:collsim_sim_hot>)
target_link_libraries(collsim_sim PUBLIC collsim_point nlohmann_json::nlohmann_json)

add_subdirectory(plan)
if(NOT COLLSIM_WITH_SIMGRID)
  target_sources(collsim_sim PRIVATE simgrid/without_simgrid.cpp)
  return()
endif()
target_sources(collsim_sim PRIVATE simgrid/platform.cpp)
target_link_libraries(collsim_sim PRIVATE PkgConfig::simgrid)
add_subdirectory(studies)

# Shared, so that a user's project needs none of the libraries that it is made with.
add_library(collsim_library SHARED plan/predict.cpp $<TARGET_OBJECTS:collsim_algorithms>)
add_library(collsim::collsim ALIAS collsim_library)
target_sources(collsim_library PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/collsim/predict.hpp)
target_link_libraries(collsim_library PUBLIC collsim_plugin PRIVATE collsim_plan)
target_link_options(collsim_library PRIVATE LINKER:--as-needed)
set_target_properties(collsim_library PROPERTIES
                      OUTPUT_NAME collsim EXPORT_NAME collsim INSTALL_RPATH_USE_LINK_PATH ON
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
