# The vcpkg port. It lies beside the headers because vcpkg identifies a cached build by the files in the port's folder.

set(VCPKG_BUILD_TYPE release)

set(port "${CMAKE_CURRENT_LIST_DIR}")
set(share "${CURRENT_PACKAGES_DIR}/share/${PORT}")
file(COPY "${port}/hookline" DESTINATION "${CURRENT_PACKAGES_DIR}/include")
file(COPY "${port}/hookline-implementation.cpp.in" DESTINATION "${share}")

set(hookline_version "${VERSION}")
set(hookline_headers ../../include)
foreach(name hookline-config.cmake hookline-config-version.cmake)
  configure_file("${port}/${name}.in" "${share}/${name}" @ONLY)
endforeach()

file(WRITE "${share}/usage" [[
hookline provides CMake targets:

  find_package(hookline CONFIG REQUIRED)
  target_link_libraries(main PRIVATE hookline::hookline)  # or hookline::compiled, to compile most of it once
]])
vcpkg_install_copyright(FILE_LIST "${port}/../LICENSE")
