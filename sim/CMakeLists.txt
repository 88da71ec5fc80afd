file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_sim STATIC ${sources})
target_link_libraries(collsim_sim PUBLIC collsim_algorithms collsim_models PRIVATE PkgConfig::simgrid)
