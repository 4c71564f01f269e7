#pragma once

// A clone that was made without Git LFS has a few lines of text in place of each large file.

#include <hookline/support/error.hpp>

#include <string_view>

namespace hookline::detail {

inline constexpr std::string_view lfs_pointer_start = "version https://git-lfs.";

/// Throws if a file that starts with these bytes is such a pointer.
inline void refuse_lfs_pointer(std::string_view start, std::string_view file) {
  if (!start.starts_with(lfs_pointer_start)) return;
  fail("'{}' is a Git LFS pointer, and not the file that it stands for; fetch that with `git lfs pull`", file);
}

}  // namespace hookline::detail
