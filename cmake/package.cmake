set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The collsim project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator of interconnects and collective algorithms")
set(CPACK_PACKAGE_DESCRIPTION
    "Predicts how long collectives take on InfiniBand and GPU clusters,\nchecks their algorithms, and runs them for real.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It is loaded only when `emu` runs, so no scan of the binaries finds it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libfabric1)
if(TARGET collsim_python)
  # The module loads only in the Python that it was built for, but the program needs none.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3-pandas)
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} collsim ALL / ${PROJECT_BINARY_DIR} collsim python /)
endif()
include(CPack)
