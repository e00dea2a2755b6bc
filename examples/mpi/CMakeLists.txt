cmake_minimum_required(VERSION 3.16)
project(zosah_mpi_example C)

find_package(zosah 0.3 REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)

add_executable(groups groups.c)
target_link_libraries(groups PRIVATE zosah::zosah MPI::MPI_C m)
