file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT COLLSIM_WITH_SIMGRID)
  list(FILTER sources EXCLUDE REGEX "/(sim_command|trace_reports|(compare|calibrate|validate|tune|sweep)_command)\\.cpp$")
  add_compile_definitions(COLLSIM_WITHOUT_SIMGRID)
endif()

set(page_parts ${CMAKE_CURRENT_SOURCE_DIR}/page/page.html ${CHART_JS} ${CMAKE_CURRENT_SOURCE_DIR}/page/page.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_parts})
file(READ page/page.html page_html)
file(READ ${CHART_JS} chart_js)
file(READ page/page.js page_js)
configure_file(page/parts.cpp.in page_parts.cpp @ONLY)

add_executable(collsim ${sources} ${CMAKE_CURRENT_BINARY_DIR}/page_parts.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS COLLSIM_VERSION="${PROJECT_VERSION}")
if(COLLSIM_WITH_SIMGRID)
  target_link_libraries(collsim PRIVATE collsim_studies)
endif()
# Plug-ins find all of the public interface in the program itself.
target_sources(collsim PRIVATE $<TARGET_OBJECTS:collsim_algorithms>)
target_link_libraries(collsim PRIVATE collsim_mpi_launch CLI11::CLI11)
# A sweep tells the results of one build from those of another by it.
target_link_options(collsim PRIVATE LINKER:--build-id=sha1)
set_target_properties(collsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                         INSTALL_RPATH_USE_LINK_PATH ON ENABLE_EXPORTS ON)
