cmake_minimum_required(VERSION 3.16)
project(zosah_c_examples C)

find_package(zosah 0.3 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

add_executable(fit_decay fit_decay.c)
target_link_libraries(fit_decay PRIVATE zosah::zosah m)

add_executable(ask_tell ask_tell.c)
target_link_libraries(ask_tell PRIVATE zosah::static OpenMP::OpenMP_C m)
