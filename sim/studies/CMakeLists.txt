file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_studies STATIC ${sources})
target_link_libraries(collsim_studies PUBLIC collsim_plan
                      PRIVATE PkgConfig::nlopt yaml-cpp::yaml-cpp)
