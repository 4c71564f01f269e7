# Stands in for the build file in fmt's repository, which a package of fmt does not hold.

option(FMT_INSTALL "Generate the install target." ON)

add_library(fmt INTERFACE)
add_library(fmt::fmt ALIAS fmt)
target_include_directories(fmt INTERFACE include)
target_compile_definitions(fmt INTERFACE FMT_HEADER_ONLY)
if(FMT_INSTALL)
  install(DIRECTORY include DESTINATION .)
endif()
