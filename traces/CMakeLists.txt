file(GLOB sources CONFIGURE_DEPENDS formats/*.cpp logs/*.cpp replay/*.cpp workloads/*.cpp)
add_library(collsim_traces STATIC ${sources})
target_include_directories(collsim_traces SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(collsim_traces PUBLIC collsim_algorithms collsim_models
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json otf2 ZLIB::ZLIB)
# GCC 12 sees it in the empty shared_ptr of a log row.
target_compile_options(collsim_traces PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
