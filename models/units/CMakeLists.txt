add_library(collsim_units STATIC key_reads.cpp text.cpp units.cpp)
target_link_libraries(collsim_units PUBLIC fmt::fmt)
