file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(collsim ${sources})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS COLLSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(collsim PRIVATE collsim_sim collsim_emu CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(collsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                         INSTALL_RPATH_USE_LINK_PATH ON)
