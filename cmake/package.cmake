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
include(CPack)
