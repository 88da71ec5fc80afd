# Shared, so that a user's project needs none of the libraries that it is made with.
add_library(collsim_library SHARED predict.cpp $<TARGET_OBJECTS:collsim_algorithms>)
add_library(collsim::collsim ALIAS collsim_library)
target_sources(collsim_library PUBLIC FILE_SET HEADERS FILES collsim/predict.hpp)
target_link_libraries(collsim_library PUBLIC collsim_plugin PRIVATE collsim_flags)
target_link_options(collsim_library PRIVATE LINKER:--as-needed)
set_target_properties(collsim_library PROPERTIES
                      OUTPUT_NAME collsim EXPORT_NAME collsim INSTALL_RPATH_USE_LINK_PATH ON
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
