file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT COLLSIM_WITH_SIMGRID)
  list(FILTER sources EXCLUDE REGEX "/(sim_|compare_|calibrate_|log_|tune_|sweep_)[a-z]*\\.cpp$")
  add_compile_definitions(COLLSIM_WITHOUT_SIMGRID)
endif()

# From flags to the points that they ask for. The library reads its questions with these too.
set(flag_sources ${sources})
set(reads_flags "/((algorithm|job|library|placement|system)_flags|sim_plan|terminal|values)\\.cpp$")
list(FILTER flag_sources INCLUDE REGEX ${reads_flags})
list(FILTER sources EXCLUDE REGEX ${reads_flags})
add_library(collsim_flags STATIC ${flag_sources})
target_link_libraries(collsim_flags PUBLIC collsim_sim collsim_formats)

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
target_link_libraries(collsim PRIVATE collsim_flags collsim_emu collsim_traces CLI11::CLI11 nlohmann_json::nlohmann_json)
# A sweep tells the results of one build from those of another by it.
target_link_options(collsim PRIVATE LINKER:--build-id=sha1)
set_target_properties(collsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                         INSTALL_RPATH_USE_LINK_PATH ON ENABLE_EXPORTS ON)
