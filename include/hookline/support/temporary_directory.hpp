#pragma once

#include <hookline/support/file.hpp>

#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace hookline::detail {

/// A new, empty directory that is removed with all that it holds.
class temporary_directory {
 public:
  temporary_directory() {
    auto name = (std::filesystem::temp_directory_path() / "hookline-XXXXXX").string();
    if (::mkdtemp(name.data()) == nullptr) fail_io("create the directory", name);
    path_ = name;
  }
  temporary_directory(const temporary_directory&) = delete;
  ~temporary_directory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace hookline::detail
