add_library(collsim_units STATIC text.cpp units.cpp)
target_link_libraries(collsim_units PUBLIC fmt::fmt)
set_target_properties(collsim_units PROPERTIES EXPORT_NAME units POSITION_INDEPENDENT_CODE ON)
