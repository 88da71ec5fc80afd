file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/formats/[^/]*$")
file(GLOB public_headers CONFIGURE_DEPENDS core/collsim/*.hpp)

# Only the headers: a plug-in calls into the program that loads it.
add_library(collsim_plugin INTERFACE)
add_library(collsim::plugin ALIAS collsim_plugin)
target_sources(collsim_plugin INTERFACE FILE_SET HEADERS BASE_DIRS core FILES ${public_headers})
target_compile_features(collsim_plugin INTERFACE cxx_std_20)
set_target_properties(collsim_plugin PROPERTIES EXPORT_NAME plugin)

add_library(collsim_algorithms STATIC ${sources})
target_link_libraries(collsim_algorithms PUBLIC collsim_plugin collsim_base PRIVATE Boost::headers)
hot_sources(core/comm.cpp core/runtime.cpp)
