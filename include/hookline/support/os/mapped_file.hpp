#pragma once

#include <hookline/support/os/file.hpp>

#include <filesystem>
#include <string_view>

namespace hookline::detail {

/// A whole file, mapped for reading. It stays readable after the file is deleted or replaced.
class mapped_file {
 public:
  /// Throws unless the path names a regular file that can be read.
  explicit mapped_file(std::filesystem::path path);
  mapped_file(const mapped_file&) = delete;
  ~mapped_file();

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return file_.path(); }
  [[nodiscard]] std::string_view bytes() const noexcept { return bytes_; }

  /// Reads a part of `bytes()` in, so that a failing disk is an io_error here and not a SIGBUS later.
  void fetch(std::string_view part) const;

  /// Takes a part out of this process's memory, until it is next read. It does nothing unless that is of `bytes()`.
  void release(std::string_view part) const noexcept;

 private:
  void read_through(std::string_view part) const;

  file file_;
  std::string_view bytes_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/os/impl/mapped_file.ipp>
#endif
