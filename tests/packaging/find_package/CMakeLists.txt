cmake_minimum_required(VERSION 3.18)
project(trainer LANGUAGES CXX)

foreach(incompatible 0.0.1 99)
  find_package(hookline ${incompatible} QUIET)
  if(hookline_FOUND)
    message(FATAL_ERROR "hookline ${hookline_VERSION} passed for ${incompatible}")
  endif()
endforeach()

find_package(hookline ${VERSION} REQUIRED)
find_package(hookline REQUIRED)  # Asking twice is harmless.
add_executable(trainer trainer.cpp)
target_link_libraries(trainer PRIVATE hookline::compiled)
