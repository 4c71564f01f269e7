cmake_minimum_required(VERSION 3.18)
project(trainer LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(hookline GIT_REPOSITORY ${URL} GIT_TAG ${REVISION} SOURCE_SUBDIR include)
FetchContent_MakeAvailable(hookline)

add_executable(trainer trainer.cpp)
target_link_libraries(trainer PRIVATE hookline::compiled)
