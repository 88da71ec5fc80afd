# Read by ctest. The listed tests take over 3 s each under the sanitizers, so .ci/run runs them only without.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/slow_tests.txt names)
set_tests_properties(${names} PROPERTIES LABELS slow)
