include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/collsim)
install(TARGETS collsim)
install(TARGETS collsim_plugin EXPORT collsim-config FILE_SET HEADERS)
if(COLLSIM_WITH_SIMGRID)
  install(TARGETS collsim_library EXPORT collsim-config FILE_SET HEADERS)
endif()
install(EXPORT collsim-config NAMESPACE collsim:: DESTINATION ${package_dir})
write_basic_package_version_file(collsim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/collsim-config-version.cmake DESTINATION ${package_dir})

# The presets are built in; these copies are for reading, and to start a system of one's own from.
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/collsim)
install(DIRECTORY traces/samples DESTINATION ${CMAKE_INSTALL_DATADIR}/collsim)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
