file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_base STATIC ${sources})
target_link_libraries(collsim_base PUBLIC fmt::fmt PRIVATE pugixml::pugixml yaml-cpp::yaml-cpp)
