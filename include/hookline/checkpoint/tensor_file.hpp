#pragma once

#include <hookline/checkpoint/header.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/state/entry.hpp>

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// A whole file, mapped for reading. It stays readable after the file is deleted or replaced.
class mapped_file {
 public:
  explicit mapped_file(std::filesystem::path path) : path_{std::move(path)} {
    const file source{path_, open_mode::read};
    if (!source.is_regular()) fail("cannot read '{}': it is not a regular file", path_.native());
    const auto size = static_cast<std::size_t>(source.size());
    if (size == 0) return;
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, source.descriptor(), 0);
    if (start == MAP_FAILED) fail_io("map", path_);
    start_ = {static_cast<char*>(start), unmap{size}};
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }
  [[nodiscard]] std::string_view bytes() const noexcept { return {start_.get(), start_.get_deleter().size}; }

  /// Reads part of the file in, so that a failing disk is an error here and not a SIGBUS later.
  void fetch([[maybe_unused]] std::string_view part) const {
#ifdef MADV_POPULATE_READ
    if (part.empty()) return;
    const auto lead = static_cast<std::size_t>(part.data() - start_.get()) % static_cast<std::size_t>(::getpagesize());
    const bool failed = ::madvise(const_cast<char*>(part.data()) - lead, lead + part.size(), MADV_POPULATE_READ) != 0;
    if (failed && (errno == EFAULT || errno == EIO)) fail_io("read", path_, std::make_error_code(std::errc::io_error));
#endif
  }

  [[nodiscard]] std::string_view fetch_head() const {
    fetch(bytes().substr(0, length_field));
    const auto head = head_of(bytes(), path_.native());
    fetch(head);
    return head;
  }

 private:
  struct unmap {
    std::size_t size;
    void operator()(char* start) const noexcept { ::munmap(start, size); }
  };

  std::filesystem::path path_;
  std::unique_ptr<char, unmap> start_{nullptr, unmap{0}};
};

/// Reads no further into the header than it must.
[[nodiscard]] inline text_map read_metadata(const std::filesystem::path& path) {
  const mapped_file mapped{path};
  const auto head = mapped.fetch_head();
  return decode_head(head, mapped.bytes().size() - head.size(), path.native(), true).metadata;
}

}  // namespace detail

/// An open safetensors file, ours or another tool's. Opening checks the header, and reads none of the data.
class tensor_file {
 public:
  explicit tensor_file(std::filesystem::path path) : mapped_{std::move(path)} {
    const auto head = mapped_.fetch_head();
    data_ = mapped_.bytes().substr(head.size());
    auto header = detail::decode_head(head, data_.size(), mapped_.path().native());
    metadata_ = std::move(header.metadata);
    entries_ = std::move(header.entries);
    index_ = std::move(header.index);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      entries_[i].view.data = data_.data() + header.ranges[i].begin;
      entries_[i].access.read_only = true;
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return mapped_.path(); }
  [[nodiscard]] const text_map& metadata() const noexcept { return metadata_; }
  /// In the header's order. Each is dense, on the host, and valid for as long as this object lives.
  [[nodiscard]] const std::vector<state_entry>& entries() const noexcept { return entries_; }
  /// True of the files that hookline writes.
  [[nodiscard]] bool has_checksums() const { return metadata_.contains(detail::metadata_key::data_crc); }

  /// Null if no entry has this name.
  [[nodiscard]] const state_entry* find(std::string_view name) const {
    const auto found = detail::first_not_before(index_, name);
    return found != index_.end() && found->name == name ? found->entry : nullptr;
  }

  /// Reads all the data, and throws a damaged_error unless it is as it was written.
  void verify() const {
    for (const auto& entry : entries_) require_true_or_false(entry);
    if (!has_checksums()) return mapped_.fetch(data_);
    if (detail::crc_text(data_crc()) != metadata_.at(detail::metadata_key::data_crc)) {
      detail::fail_damaged(path().native(), "the checksum of its data does not match");
    }
  }

 private:
  [[nodiscard]] std::uint32_t data_crc() const {
    constexpr std::size_t chunk_size = 2 << 20;
    const auto chunk = [&](std::size_t i) { return data_.substr(i * chunk_size, chunk_size); };
    std::vector<std::size_t> crcs((data_.size() + chunk_size - 1) / chunk_size);
    detail::in_parallel(crcs.size(), [&](std::size_t i) {
      const auto part = chunk(i);
      mapped_.fetch(part);
      crcs[i] = detail::crc32c(std::as_bytes(std::span{part}));
    });
    std::uint32_t crc = 0;
    for (std::size_t i = 0; i < crcs.size(); ++i) {
      crc = detail::crc32c_join(crc, static_cast<std::uint32_t>(crcs[i]), chunk(i).size());
    }
    return crc;
  }

  /// Any other byte in a bool is undefined behaviour. Where there is a checksum, that vouches for them.
  void require_true_or_false(const state_entry& entry) const {
    if (entry.view.type != dtype::boolean || has_checksums()) return;
    const std::string_view bytes{static_cast<const char*>(entry.view.data), entry.view.size()};
    mapped_.fetch(bytes);
    if (std::any_of(bytes.begin(), bytes.end(), [](char byte) { return byte != 0 && byte != 1; })) {
      detail::fail_damaged(path().native(), "'{}' is not all true or false", printable(entry.name));
    }
  }

  detail::mapped_file mapped_;
  std::string_view data_;
  text_map metadata_;
  std::vector<state_entry> entries_;
  std::vector<detail::saved_entry> index_;
};

}  // namespace hookline
