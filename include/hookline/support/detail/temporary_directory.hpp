#pragma once

#include <hookline/support/config.hpp>

#include <filesystem>

namespace hookline::detail {

/// A new, empty directory that is removed with all that it holds.
class temporary_directory {
 public:
  temporary_directory();
  temporary_directory(const temporary_directory&) = delete;
  ~temporary_directory();

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/detail/impl/temporary_directory.ipp>
#endif
