# These need no SimGrid, and other commands use them as well.
add_library(collsim_sim STATIC loggops.cpp loggops_flag.cpp seating.cpp summary.cpp workers.cpp)
target_link_libraries(collsim_sim PUBLIC collsim_algorithms collsim_models)

if(COLLSIM_WITH_SIMGRID)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(collsim_sim PRIVATE ${sources})
  target_link_libraries(collsim_sim PRIVATE PkgConfig::simgrid)
  hot_sources(connections.cpp event_queue.cpp fair_sharing.cpp fresh_pages.cpp network.cpp network_local.cpp
              network_progress.cpp network_stages.cpp seating.cpp sharing.cpp thread_blocks.cpp world.cpp)
  add_subdirectory(studies)
endif()
