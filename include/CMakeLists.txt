# For FetchContent with SOURCE_SUBDIR include, and for add_subdirectory. It defines the installed package's targets.

cmake_minimum_required(VERSION 3.18)
project(hookline LANGUAGES CXX)

include(hookline-fetch.cmake)

set(hookline_headers "${CMAKE_CURRENT_SOURCE_DIR}")
configure_file(hookline-implementation.cpp.in . COPYONLY)
configure_file(hookline-config.cmake.in hookline-config.cmake @ONLY)
include("${CMAKE_CURRENT_BINARY_DIR}/hookline-config.cmake")
if(NOT TARGET hookline::hookline)
  message(FATAL_ERROR "${hookline_NOT_FOUND_MESSAGE}")
endif()
set_target_properties(hookline::hookline PROPERTIES IMPORTED_GLOBAL TRUE)
