# zosah::zosah    the shared library, for C and C++
# zosah::static   the static one
# zosah::fortran  the module, built by this project's own Fortran compiler; it links the shared
#                 library, and zosah::fortran_static the static one
get_filename_component(_zosah_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET zosah::zosah)
  add_library(zosah::zosah SHARED IMPORTED)
  set_target_properties(zosah::zosah PROPERTIES
    IMPORTED_LOCATION "${_zosah_prefix}/lib/libzosah.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_zosah_prefix}/include")

  add_library(zosah::static STATIC IMPORTED)
  set_target_properties(zosah::static PROPERTIES
    IMPORTED_LOCATION "${_zosah_prefix}/lib/libzosah.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_zosah_prefix}/include"
    INTERFACE_LINK_LIBRARIES "pthread;${CMAKE_DL_LIBS};m")
endif()

# A compiled module suits only the compiler that made it, so the source is what is installed.
function(_zosah_add_fortran name library)
  set(modules "${CMAKE_BINARY_DIR}/zosah_${name}_modules")
  add_library(zosah_${name} STATIC EXCLUDE_FROM_ALL "${_zosah_prefix}/include/zosah.f90")
  set_target_properties(zosah_${name} PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(zosah_${name} INTERFACE "${modules}")
  target_link_libraries(zosah_${name} PUBLIC ${library})
  add_library(zosah::${name} ALIAS zosah_${name})
endfunction()

if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET zosah::fortran)
  _zosah_add_fortran(fortran zosah::zosah)
  _zosah_add_fortran(fortran_static zosah::static)
endif()

unset(_zosah_prefix)
