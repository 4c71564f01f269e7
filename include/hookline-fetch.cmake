# Fetches a library that hookline-config.cmake did not find. It is not installed, so find_package never downloads.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# It goes by its usual name, so a project that has declared an fmt of its own gets that one.
function(_hookline_fetch_fmt)
  message(STATUS "hookline: fetching fmt, which was not found")
  FetchContent_Declare(
    fmt
    URL https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz
    URL_HASH SHA256=8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0)

  # By default it becomes part of the program or shared library that links it, and adds nothing to an installation.
  if(NOT FMT_INSTALL)
    set(FMT_INSTALL OFF)
    set(BUILD_SHARED_LIBS OFF)
  endif()
  if(NOT DEFINED FMT_MODULE)
    set(FMT_MODULE OFF)
  endif()
  set(FMT_SYSTEM_HEADERS ON)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  FetchContent_MakeAvailable(fmt)
endfunction()

# Sets `result` to the folder that holds `header`, unless downloads are turned off. Only the library's headers are used:
# its own CMake files are never run, so its targets cannot clash with the project's.
function(_hookline_fetch_headers name header result)
  # In these versions Hana and CRC need no other part of Boost. JSON's repository is far larger than its release.
  set(HANA GIT_REPOSITORY https://github.com/boostorg/hana.git GIT_TAG boost-1.88.0 GIT_SHALLOW TRUE)
  set(CRC GIT_REPOSITORY https://github.com/boostorg/crc.git GIT_TAG boost-1.88.0 GIT_SHALLOW TRUE)
  set(PROTOZERO GIT_REPOSITORY https://github.com/mapbox/protozero.git GIT_TAG v1.7.1 GIT_SHALLOW TRUE)
  set(JSON URL https://github.com/nlohmann/json/releases/download/v3.12.0/json.tar.xz
           URL_HASH SHA256=42f6e95cad6ec532fd372391373363b62a14af6d771056dbfc86160e6dfff7aa)

  message(STATUS "hookline: fetching ${header}, which was not found")
  string(TOLOWER hookline_${name} content)
  FetchContent_Declare(${content} ${${name}} SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(${content})
  FetchContent_GetProperties(${content} SOURCE_DIR source)
  if(EXISTS "${source}/include/${header}")
    set(${result} "${source}/include" PARENT_SCOPE)
  endif()
endfunction()
