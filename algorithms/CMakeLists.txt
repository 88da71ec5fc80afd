file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
file(GLOB public_headers CONFIGURE_DEPENDS core/collsim/*.hpp)

add_library(collsim_algorithms STATIC ${sources})
add_library(collsim::algorithms ALIAS collsim_algorithms)
target_sources(collsim_algorithms PUBLIC FILE_SET HEADERS BASE_DIRS core FILES ${public_headers})
target_compile_features(collsim_algorithms PUBLIC cxx_std_20)
target_link_libraries(collsim_algorithms PUBLIC collsim_units
                      PRIVATE $<BUILD_INTERFACE:Boost::headers>)
set_target_properties(collsim_algorithms PROPERTIES EXPORT_NAME algorithms POSITION_INDEPENDENT_CODE ON)

# Only the headers: a plug-in calls into the program that loads it.
add_library(collsim_plugin INTERFACE)
add_library(collsim::plugin ALIAS collsim_plugin)
target_sources(collsim_plugin INTERFACE FILE_SET HEADERS BASE_DIRS core FILES ${public_headers})
target_compile_features(collsim_plugin INTERFACE cxx_std_20)
set_target_properties(collsim_plugin PROPERTIES EXPORT_NAME plugin)
