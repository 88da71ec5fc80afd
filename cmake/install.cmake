include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/collsim)
install(TARGETS collsim)
install(TARGETS collsim_algorithms collsim_plugin collsim_units EXPORT collsim-targets FILE_SET HEADERS)
install(EXPORT collsim-targets NAMESPACE collsim:: DESTINATION ${package_dir})
write_basic_package_version_file(collsim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/collsim-config.cmake ${PROJECT_BINARY_DIR}/collsim-config-version.cmake
        DESTINATION ${package_dir})

# The presets are built in; these copies are for reading, and to start a system of one's own from.
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/collsim)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
