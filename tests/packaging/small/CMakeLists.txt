cmake_minimum_required(VERSION 3.18)
project(trainer LANGUAGES CXX)

if(CHECKOUT)
  include(FetchContent)
  FetchContent_Declare(hookline SOURCE_DIR ${CHECKOUT} SOURCE_SUBDIR include)
  FetchContent_MakeAvailable(hookline)
else()
  find_package(hookline ${VERSION} EXACT CONFIG REQUIRED)
endif()

# The other projects build that target, which takes longer.
if(NOT TARGET hookline::compiled)
  message(FATAL_ERROR "There is no hookline::compiled")
endif()

add_executable(trainer trainer.cpp)
target_link_libraries(trainer PRIVATE hookline::hookline)
