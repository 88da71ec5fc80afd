if(CMAKE_BUILD_TYPE STREQUAL "Release" AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(hot_options -O3 -flto=auto --param=max-inline-insns-auto=100 --param=inline-unit-growth=200)
  add_link_options(-flto-partition=one)
endif()

# Every message passes through these, so they are optimised together. Doing so for all sources would
# add minutes to each link.
function(hot_sources)
  if(hot_options)
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${hot_options}")
  endif()
endfunction()
