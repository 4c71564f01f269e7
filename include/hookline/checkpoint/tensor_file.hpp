#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace hookline {

/// An open safetensors file, ours or another tool's. It stays readable after the file is deleted or replaced. A
/// checkpoint that has frozen entries includes those, from the file beside it.
class tensor_file {
 public:
  /// Checks the header, and reads none of the data. Throws an io_error, a damaged_error, or an error for a newer
  /// format.
  explicit tensor_file(std::filesystem::path path);
  tensor_file(tensor_file&& other) noexcept;
  tensor_file& operator=(tensor_file&& other) noexcept;
  ~tensor_file();

  /// Returns the path as it was given.
  [[nodiscard]] const std::filesystem::path& path() const noexcept;

  /// Returns the header's `__metadata__`. `checkpoint_metadata_of` reads a checkpoint's keys in it.
  [[nodiscard]] const text_map& metadata() const noexcept;

  /// Returns the entries in the header's order. Each is dense, on the host, and valid for as long as the file is open.
  [[nodiscard]] const std::vector<state_entry>& entries() const noexcept;

  /// Returns whether the file has checksums, as all that hookline writes do.
  [[nodiscard]] bool has_checksums() const;

  /// Returns the entry with this name, or null if there is none.
  [[nodiscard]] const state_entry* find(std::string_view name) const;

  /// Reads all the data, and throws a damaged_error unless it is as it was written.
  void verify() const;

  /// Frees the memory that reading the data has taken up in this process. The entries stay valid.
  void release() const noexcept;
  /// Does the same for some bytes of an entry. It does nothing with any other bytes.
  void release(std::span<const std::byte> part) const noexcept;

 private:
  struct contents;

  std::unique_ptr<contents> contents_;
};

namespace detail {

/// A file's metadata. It reads no further into the header than it must.
[[nodiscard]] text_map read_metadata(const std::filesystem::path& path);

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/tensor_file.ipp>
#endif
