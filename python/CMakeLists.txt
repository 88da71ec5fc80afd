file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(collsim_bindings OBJECT ${sources})
target_link_libraries(collsim_bindings PUBLIC collsim_reports pybind11::module nlohmann_json::nlohmann_json)
set_target_properties(collsim_bindings PROPERTIES CXX_VISIBILITY_PRESET hidden)
# The time goes in the library, and pybind11's templates are slow to optimise.
target_compile_options(collsim_bindings PRIVATE $<$<CONFIG:Release>:-O1>)

# Only an interpreter that was built with the sanitizers could load a module that has them.
if(CMAKE_CXX_FLAGS MATCHES -fsanitize)
  return()
endif()

# Plug-ins find all of the public interface in the module.
Python_add_library(collsim_python MODULE WITH_SOABI $<TARGET_OBJECTS:collsim_algorithms>)
target_link_libraries(collsim_python PRIVATE collsim_bindings)
target_link_options(collsim_python PRIVATE LINKER:--build-id=sha1 LINKER:-Bsymbolic)
set_target_properties(collsim_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH_USE_LINK_PATH ON
                                                LIBRARY_OUTPUT_DIRECTORY collsim)

# With these links, this folder of the build can go on PYTHONPATH.
file(GLOB package_files CONFIGURE_DEPENDS collsim/*.py collsim/*.pyi collsim/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/collsim)
foreach(file IN LISTS package_files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${CMAKE_CURRENT_BINARY_DIR}/collsim/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  set(package_dir collsim)
else()
  set(package_dir lib/python3/dist-packages/collsim)
endif()
# `./dev run` does not build the module, so a plain `cmake --install` leaves it out.
install(TARGETS collsim_python DESTINATION ${package_dir} COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${package_files} DESTINATION ${package_dir} COMPONENT python EXCLUDE_FROM_ALL)
