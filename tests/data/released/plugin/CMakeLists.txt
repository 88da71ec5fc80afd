cmake_minimum_required(VERSION 3.25)
project(mine LANGUAGES CXX)

find_package(collsim REQUIRED)
add_library(mine MODULE mine.cpp)
target_link_libraries(mine PRIVATE collsim::plugin)
