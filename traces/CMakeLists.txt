file(GLOB sources CONFIGURE_DEPENDS logs/*.cpp)
add_library(collsim_traces STATIC ${sources})
target_link_libraries(collsim_traces PUBLIC collsim_algorithms PRIVATE Boost::headers)
