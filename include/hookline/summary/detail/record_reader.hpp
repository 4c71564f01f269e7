#pragma once

#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/record.hpp>
#include <hookline/summary/read_options.hpp>
#include <hookline/support/os/file.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace hookline::detail {

[[nodiscard]] inline bool is_event_file(const std::filesystem::path& directory, std::string_view name) {
  return name.find("tfevents") != std::string_view::npos && is_file(directory / as_path(name));
}

/// Reads one file's records through a buffer, and verifies both checksums of each.
class record_reader {
 public:
  record_reader() = default;
  explicit record_reader(std::filesystem::path path, std::uint64_t offset = 0)
      : file_{file::open_to_read(std::move(path))}, buffer_offset_{offset} {}

  /// The next payload, which lasts until the next call. Without one, status() says why, and a later call tries again.
  [[nodiscard]] std::optional<std::string_view> next() {
    if (!has(record_header_size)) return stop(unread().empty() ? read_status::complete : read_status::incomplete_tail);
    const auto length = load<std::uint64_t>(unread().data());
    if (!is_checked(unread().data(), sizeof length)) return stop_at_bad_checksum(sizeof length);
    if (length > max_length) return stop(read_status::corrupt);
    if (!has(length + record_overhead)) return stop(read_status::incomplete_tail);
    const char* payload = unread().data() + record_header_size;
    if (!is_checked(payload, length)) return stop_at_bad_checksum(record_header_size + length);
    consume(length + record_overhead);
    return std::string_view{payload, length};
  }

  /// Moves from a corrupt record to the next place that starts with a valid length. Sound records may lie inside a torn
  /// one, but a corrupt one in there is passed whole, so that no byte is checksummed over and over.
  void skip_damage() {
    const auto length = load<std::uint64_t>(unread().data());
    if (is_checked(unread().data(), sizeof length) && length <= max_length) {
      if (offset() < searched_end_) return consume(length + record_overhead);
      searched_end_ = offset() + length + record_overhead;
    }
    do {
      consume(1);
    } while (has(record_header_size) && !is_checked(unread().data(), sizeof(std::uint64_t)));
  }

  /// What is in the buffer, from the next record on, for a caller with a faster way to read it.
  [[nodiscard]] std::span<const char> unread() const noexcept { return {buffer_.get() + begin_, end_ - begin_}; }
  void consume(std::size_t size) noexcept { begin_ += size; }

  [[nodiscard]] bool is_open() const noexcept { return file_.is_open(); }
  [[nodiscard]] read_status status() const noexcept { return status_; }
  [[nodiscard]] std::uint64_t offset() const noexcept { return buffer_offset_ + begin_; }

 private:
  static constexpr std::size_t max_length = max_event_size + 64;
  static constexpr std::size_t read_size = std::size_t{128} << 10U;

  [[nodiscard]] static bool is_checked(const char* bytes, std::size_t size) noexcept {
    return record_checksum(bytes, size) == load<std::uint32_t>(bytes + size);
  }

  std::nullopt_t stop(read_status why) noexcept {
    status_ = why;
    return std::nullopt;
  }

  /// After a crash, a file may have its new size and only zeros where its last writes should be. Such a file is cut
  /// short, and not corrupt. `place` is that of the checksum in the next record.
  [[HOOKLINE_NOINLINE]] std::nullopt_t stop_at_bad_checksum(std::size_t place) {
    const auto last_byte = offset() + place + sizeof(std::uint32_t) - 1;
    const bool is_blank = load<std::uint32_t>(unread().data() + place) == 0;
    if (!is_zero_from(last_byte) || (!is_blank && file_.size() == last_byte + 1)) return stop(read_status::corrupt);
    end_ = begin_;  // The next call reads those bytes again.
    return stop(read_status::incomplete_tail);
  }

  [[nodiscard]] bool is_zero_from(std::uint64_t from) const {
    for (auto in_buffer = from - buffer_offset_; in_buffer < end_; ++in_buffer) {
      if (buffer_[in_buffer] != 0) return false;
    }
    std::array<std::byte, 4096> block;
    while (const auto size = file_.read_at(from, block)) {
      if (std::any_of(block.data(), block.data() + size, [](std::byte byte) { return byte != std::byte{}; }))
        return false;
      from += size;
    }
    return true;
  }

  /// Whether this many unread bytes are in the buffer, once it has been refilled if need be.
  [[nodiscard]] bool has(std::size_t size) { return end_ - begin_ >= size || refill(size); }

  [[nodiscard]] bool refill(std::size_t size) {
    if (size > read_size && offset() + size > file_.size()) return false;  // A length alone allocates nothing.
    const auto wanted = std::max(size, read_size);
    if (capacity_ < wanted) {
      buffer_.reset(new char[wanted]);
      capacity_ = wanted;
    }
    buffer_offset_ = offset();
    begin_ = end_ = 0;
    end_ = file_.read_at(buffer_offset_, std::as_writable_bytes(std::span{buffer_.get(), wanted}));
    return end_ >= size;
  }

  file file_;
  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t buffer_offset_ = 0;
  std::uint64_t searched_end_ = 0;  // Of the last corrupt record that skip_damage looked inside.
  read_status status_ = read_status::complete;
};

}  // namespace hookline::detail
