# A user's project, built against the installed package.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

find_package(collsim REQUIRED)
add_executable(user user.cpp)
target_link_libraries(user PRIVATE collsim::collsim)
