file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(collsim ${sources})
# Plug-ins find all of the public interface in the program itself.
target_sources(collsim PRIVATE $<TARGET_OBJECTS:collsim_algorithms>)
target_link_libraries(collsim PRIVATE collsim_reports collsim_mpi_launch CLI11::CLI11)
# A sweep tells the results of one build from those of another by it.
target_link_options(collsim PRIVATE LINKER:--build-id=sha1)
set_target_properties(collsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                         INSTALL_RPATH_USE_LINK_PATH ON ENABLE_EXPORTS ON)
