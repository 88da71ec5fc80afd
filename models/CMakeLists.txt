file(GLOB preset_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml
     ${PROJECT_SOURCE_DIR}/configs/sites/*.yaml ${PROJECT_SOURCE_DIR}/configs/sites/base/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files})
foreach(preset_file IN LISTS preset_files)
  cmake_path(GET preset_file STEM name)
  file(READ ${preset_file} yaml)
  string(APPEND preset_entries "{\"${name}\", R\"yaml(${yaml})yaml\"},\n")
endforeach()
configure_file(system/presets.cpp.in presets.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS system/*.cpp fabric/*.cpp fabric/*/*.cpp node/*.cpp
     node/*/*.cpp machine/*.cpp)
add_library(collsim_models STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/presets.cpp)
target_link_libraries(collsim_models PUBLIC collsim_base
                      PRIVATE Boost::headers PkgConfig::hwloc pugixml::pugixml)
hot_sources(machine/machine_routes.cpp machine/costs.cpp machine/host_costs.cpp fabric/route.cpp
            fabric/routing/path_router.cpp fabric/shapes/fat_tree.cpp)
