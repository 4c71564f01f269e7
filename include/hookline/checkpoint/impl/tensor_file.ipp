#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/detail/header_reader.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/os/mapped_file.hpp>
#include <hookline/support/os/memory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

/// Reads in a file's length field and header.
[[nodiscard]] inline std::string_view fetch_head(const mapped_file& mapped) {
  mapped.fetch(mapped.bytes().substr(0, length_field));
  const auto head = head_of(mapped.bytes(), path_text(mapped.path()));
  mapped.fetch(head);
  return head;
}

inline constexpr std::size_t fetch_size = 2 << 20;

/// Makes sure that a part of a file can be read, and leaves it in the kernel's cache and out of this process's memory.
inline void preload(const mapped_file& mapped, std::string_view data) {
  in_parallel((data.size() + fetch_size - 1) / fetch_size, [&](std::size_t i) {
    const auto part = data.substr(i * fetch_size, fetch_size);
    mapped.fetch(part);
    mapped.release(part);
  });
}

/// Reads in a part of a file, on several threads if it is large, and returns its checksum.
[[nodiscard]] inline std::uint32_t fetch_crc(const mapped_file& mapped, std::string_view data) {
  const auto chunk = [&](std::size_t i) { return data.substr(i * fetch_size, fetch_size); };
  // The kernel then reads and caches the file in huge pages, which is about twice as fast.
  if (data.size() >= 8 * fetch_size) prefer_huge_pages(const_cast<char*>(mapped.bytes().data()), mapped.bytes().size());
  std::vector<std::size_t> crcs((data.size() + fetch_size - 1) / fetch_size);
  in_parallel(crcs.size(), [&](std::size_t i) {
    const auto part = chunk(i);
    mapped.fetch(part);
    crcs[i] = crc32c(std::as_bytes(std::span{part}));
  });
  std::uint32_t crc = 0;
  for (std::size_t i = 0; i < crcs.size(); ++i) {
    crc = crc32c_join(crc, static_cast<std::uint32_t>(crcs[i]), chunk(i).size());
  }
  return crc;
}

/// Any other byte in a bool is undefined behaviour, and without a checksum nothing else vouches for them.
inline void require_true_or_false(const mapped_file& mapped, const state_entry& entry) {
  if (entry.view.type != dtype::boolean) return;
  const std::string_view bytes{static_cast<const char*>(entry.view.data), entry.view.size()};
  mapped.fetch(bytes);
  if (std::any_of(bytes.begin(), bytes.end(), [](char byte) { return byte != 0 && byte != 1; })) {
    fail_damaged(path_text(mapped.path()), "'{}' is not all true or false", printable(entry.name));
  }
}

HOOKLINE_INLINE text_map read_metadata(const std::filesystem::path& path) {
  // Pruning reads many headers, and reading a small one is far quicker than mapping it.
  const auto source = file::open_to_read(path);
  if (!source.is_regular()) fail("cannot read '{}': it is not a regular file", path_text(path));
  const auto size = source.size();
  std::uint64_t length = 0;
  static_cast<void>(source.read_at(0, std::as_writable_bytes(std::span{&length, 1})));
  std::string bytes(
      std::min<std::uint64_t>(size, length_field + (length <= max_header_bytes ? length : lfs_pointer_start.size())),
      '\0');
  bytes.resize(source.read_at(0, std::as_writable_bytes(std::span{bytes})));
  const auto head = head_of(bytes, path_text(path));
  return decode_head(head, size - head.size(), path_text(path), true).metadata;
}

}  // namespace detail

struct tensor_file::contents {
  explicit contents(std::filesystem::path path) : mapped{std::move(path)} {
    const auto head = detail::fetch_head(mapped);
    data = mapped.bytes().substr(head.size());
    header = detail::decode_head(head, data.size(), name());
    const auto ranges = std::move(header.ranges);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      header.entries[i].view.data = data.data() + ranges[i].begin;
      header.entries[i].access.read_only = true;
    }
  }

  [[nodiscard]] std::string name() const { return detail::path_text(mapped.path()); }

  /// Opens the file with this one's frozen entries, and lists those too.
  void add_frozen(const std::string& file_name) {
    if (!detail::is_frozen_name(file_name))
      detail::fail_damaged(name(), "it refers to '{:.100}'", printable(file_name));
    try {
      frozen = std::make_unique<contents>(detail::directory_of(mapped.path()) / file_name);
    } catch (const io_error& failure) {
      if (!detail::is_gone(failure)) throw;
      detail::fail_damaged(name(), "its frozen weights are in '{}', which is not beside it", file_name);
    }
    header.entries.insert(header.entries.end(), frozen->header.entries.begin(), frozen->header.entries.end());
    detail::index_entries(header, name());
  }

  void verify() const {
    const auto expected = header.metadata.find(detail::metadata_key::data_crc);
    if (expected == header.metadata.end()) {
      for (const auto& entry : header.entries) detail::require_true_or_false(mapped, entry);
      detail::preload(mapped, data);
    } else if (detail::crc_text(detail::fetch_crc(mapped, data)) != expected->second) {
      detail::fail_damaged(name(), "the checksum of its data does not match");
    }
    if (frozen) frozen->verify();
  }

  detail::mapped_file mapped;
  std::string_view data;
  detail::file_header header;
  std::unique_ptr<contents> frozen;
};

HOOKLINE_INLINE tensor_file::tensor_file(std::filesystem::path path)
    : contents_{std::make_unique<contents>(std::move(path))} {
  const auto frozen = metadata().find(detail::metadata_key::frozen);
  if (frozen != metadata().end() && has_checksums()) contents_->add_frozen(frozen->second);
}

HOOKLINE_INLINE tensor_file::tensor_file(tensor_file&& other) noexcept = default;
HOOKLINE_INLINE tensor_file& tensor_file::operator=(tensor_file&& other) noexcept = default;
HOOKLINE_INLINE tensor_file::~tensor_file() = default;

HOOKLINE_INLINE const std::filesystem::path& tensor_file::path() const noexcept { return contents_->mapped.path(); }

HOOKLINE_INLINE const text_map& tensor_file::metadata() const noexcept { return contents_->header.metadata; }

HOOKLINE_INLINE const std::vector<state_entry>& tensor_file::entries() const noexcept {
  return contents_->header.entries;
}

HOOKLINE_INLINE bool tensor_file::has_checksums() const { return metadata().contains(detail::metadata_key::data_crc); }

HOOKLINE_INLINE const state_entry* tensor_file::find(std::string_view name) const {
  return detail::find_in(contents_->header.index, name);
}

HOOKLINE_INLINE void tensor_file::verify() const { contents_->verify(); }

HOOKLINE_INLINE void tensor_file::release(std::span<const std::byte> part) const noexcept {
  for (const auto* each = contents_.get(); each != nullptr; each = each->frozen.get()) {
    each->mapped.release({reinterpret_cast<const char*>(part.data()), part.size()});
  }
}

HOOKLINE_INLINE void tensor_file::release() const noexcept {
  for (const auto* each = contents_.get(); each != nullptr; each = each->frozen.get()) each->mapped.release(each->data);
}

}  // namespace hookline
