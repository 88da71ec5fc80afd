file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/predict\\.cpp$")
add_library(collsim_plan STATIC ${sources})
target_link_libraries(collsim_plan PUBLIC collsim_sim collsim_formats collsim_traces collsim_emu)

# What needs `emu` is bundled apart, so that the installed library links neither PMIx nor CUDA.
file(GLOB with_emu emulation*.cpp replay*.cpp)
set_target_properties(collsim_plan PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP collectives)
set_source_files_properties(${with_emu} PROPERTIES UNITY_GROUP with_emu)
