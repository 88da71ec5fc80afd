# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.25)
project(my_algorithm LANGUAGES CXX)

find_package(collsim REQUIRED)
add_executable(my_algorithm my_algorithm.cpp)
target_link_libraries(my_algorithm PRIVATE collsim::algorithms)
