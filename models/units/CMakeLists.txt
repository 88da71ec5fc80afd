add_library(collsim_units STATIC key_reads.cpp names.cpp text.cpp thousands.cpp units.cpp)
target_link_libraries(collsim_units PUBLIC fmt::fmt)
