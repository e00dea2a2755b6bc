cmake_minimum_required(VERSION 3.16)
project(zosah_fortran_example Fortran)

find_package(zosah 0.3 REQUIRED)

add_executable(calibrate calibrate.f90 wall.f90)
target_link_libraries(calibrate PRIVATE zosah::fortran)
