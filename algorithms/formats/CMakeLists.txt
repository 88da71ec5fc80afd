file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_formats STATIC ${sources})
target_link_libraries(collsim_formats PUBLIC collsim_algorithms collsim_models
                      PRIVATE pugixml::pugixml ${CMAKE_DL_LIBS})
