cmake_minimum_required(VERSION 3.16)
project(zosah_cpp_example CXX)

find_package(zosah 0.3 REQUIRED)

add_executable(launch launch.cpp)
target_compile_features(launch PRIVATE cxx_std_20)
target_link_libraries(launch PRIVATE zosah::zosah)
