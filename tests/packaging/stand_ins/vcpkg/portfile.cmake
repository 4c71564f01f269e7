# Stands in for vcpkg's port of a library. It installs the headers of the folder that the file `source` names.

set(VCPKG_BUILD_TYPE release)
set(share "${CURRENT_PACKAGES_DIR}/share/${PORT}")
file(READ "${CMAKE_CURRENT_LIST_DIR}/source" source)
file(COPY "${source}/include" DESTINATION "${CURRENT_PACKAGES_DIR}")
file(WRITE "${share}/copyright" "")

if(PORT STREQUAL "fmt")
  file(WRITE "${share}/fmt-config-version.cmake" "set(PACKAGE_VERSION 12.0.0)\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
  file(WRITE "${share}/fmt-config.cmake" [[
    add_library(fmt::fmt INTERFACE IMPORTED)
    target_include_directories(fmt::fmt INTERFACE "${CMAKE_CURRENT_LIST_DIR}/../../include")
    target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)
  ]])
endif()
