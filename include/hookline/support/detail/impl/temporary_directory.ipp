#pragma once

#include <hookline/support/detail/temporary_directory.hpp>
#include <hookline/support/os/directory.hpp>

#include <filesystem>
#include <system_error>

namespace hookline::detail {

HOOKLINE_INLINE temporary_directory::temporary_directory() : path_{make_temporary_directory()} {}

HOOKLINE_INLINE temporary_directory::~temporary_directory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace hookline::detail
