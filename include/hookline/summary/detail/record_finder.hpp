#pragma once

#include <hookline/summary/detail/parse_parts.hpp>
#include <hookline/summary/detail/record.hpp>
#include <hookline/support/os/file.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace hookline::detail {

/// What can be learnt of a record without reading much of it.
struct record_outline {
  std::uint64_t end = 0;
  std::int64_t step = 0;
  bool is_summary = false;
  bool is_start = false;
  std::string_view payload{};  ///< Empty for a large record. It lasts until the finder's next call.

  /// Whether it shows how far training had got. Hyperparameters have step 0, and a checkpoint is logged late.
  [[nodiscard]] bool shows_progress() const noexcept { return is_summary && step != 0; }
};

/// Reads records anywhere in one event file, and finds a step in it by bisection.
class record_finder {
 public:
  record_finder(const std::filesystem::path& path, std::uint64_t size_limit)
      : file_{file::open_to_read(path)}, size_{std::min(file_.size(), size_limit)} {}

  /// The record at this offset, or nothing at the end, at a torn record and at damage.
  [[nodiscard]] std::optional<record_outline> at(std::uint64_t offset) {
    constexpr std::size_t head_size = 21;  // A time, a step, and the key of what follows.
    const auto header = bytes_at(offset, record_header_size + head_size);
    if (!starts_record(header)) return std::nullopt;
    const auto length = load<std::uint64_t>(header, 0);
    if (offset + length + record_overhead > size_) return std::nullopt;
    record_outline found{.end = offset + length + record_overhead};
    try {
      if (length > small_size) {
        // Every writer puts the time and the step first.
        field_reader field{header.substr(record_header_size)};
        found.is_summary = header[record_header_size + 9] == '\x10' && field.next() && field.next();
        if (found.is_summary) found.step = field.integer();
        return found;
      }
      const auto body = bytes_at(offset + record_header_size, length + 4);
      if (body.size() < length + 4 || record_checksum(body.substr(0, length)) != load<std::uint32_t>(body, length))
        return std::nullopt;
      found.payload = body.substr(0, length);
      for (field_reader field{found.payload}; field.next();) {
        if (field.number() == 2) found.step = field.integer();
        if (field.number() == 5) found.is_summary = true;
        if (field.number() == 7) found.is_start = parse_session_log(field.bytes()).status == session_status::start;
      }
    } catch (const io_error&) {
      throw;
    } catch (const error&) {
      return std::nullopt;
    }
    return found;
  }

  /// The step at which the file takes up the run, if its first records show one.
  [[nodiscard]] std::optional<std::int64_t> first_step() {
    auto record = at(0);
    for (int i = 0; record && i < most_undated; ++i, record = at(record->end)) {
      if (record->is_start || record->shows_progress()) return record->step;
    }
    return std::nullopt;
  }

  /// The offset just after the records of earlier steps. A probe has to search for the start of a record, which is slow
  /// among large ones, so it is followed by as many hops from the lower end as take about as long.
  [[nodiscard]] std::uint64_t find(std::int64_t step) {
    std::uint64_t low = 0;
    for (std::uint64_t high = size_, hops = 16;;) {
      for (; hops > 0; --hops) {
        const auto record = at(low);
        if (!record || record->step >= step) return low;
        low = record->end;
      }
      high = std::max(high, low);
      const auto middle = low + ((high - low) / 2);
      const auto limit = std::min(high, middle + longest_search);
      const auto start = first_record_in(middle, limit);
      hops = 16 + ((start - middle) / small_size);
      if (start == limit && limit < high) continue;
      auto record = at(start);
      for (int i = 0; record && !record->shows_progress() && i < most_undated; ++i) record = at(record->end);
      if (record && record->shows_progress() && record->step < step) {
        low = record->end;
      } else {
        high = middle;
      }
    }
  }

 private:
  static constexpr std::size_t small_size = 4096;
  static constexpr std::size_t longest_search = std::size_t{1} << 20U;
  static constexpr int most_undated = 256;

  [[nodiscard]] static bool starts_record(std::string_view bytes) noexcept {
    if (bytes.size() < record_overhead) return false;
    const auto length = load<std::uint64_t>(bytes, 0);
    return length != 0 && length >> 32U == 0 && record_checksum(bytes.substr(0, 8)) == load<std::uint32_t>(bytes, 8);
  }

  /// The first offset in the range at which a record starts, or else the range's end.
  [[nodiscard]] std::uint64_t first_record_in(std::uint64_t offset, std::uint64_t end) {
    for (std::size_t stretch = small_size / 2; offset < end; stretch = 16 * small_size) {
      const auto bytes = bytes_at(offset, stretch + record_overhead);
      // The upper half of a length is zero, and a length is followed by its checksum, which is seldom zero.
      for (std::size_t place = 0; place < stretch && place + record_overhead <= bytes.size();) {
        if (bytes[place + 7] != 0 || load<std::uint64_t>(bytes, place + 7) == 0) {
          place += 4;
        } else if (starts_record(bytes.substr(place))) {
          return std::min(offset + place, end);
        } else {
          ++place;
        }
      }
      offset += stretch;
    }
    return end;
  }

  /// They are fewer at the end of the file.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t offset, std::size_t size) {
    if (offset < buffer_offset_ || offset + size > buffer_offset_ + buffer_size_) {
      const auto wanted = std::max(size, small_size);
      if (buffer_.size() < wanted) buffer_.resize(wanted);
      buffer_offset_ = offset;
      buffer_size_ = 0;
      buffer_size_ = file_.read_at(offset, std::as_writable_bytes(std::span{buffer_.data(), wanted}));
    }
    return std::string_view{buffer_.data(), buffer_size_}.substr(offset - buffer_offset_, size);
  }

  file file_;
  std::uint64_t size_;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t buffer_size_ = 0;
};

}  // namespace hookline::detail
