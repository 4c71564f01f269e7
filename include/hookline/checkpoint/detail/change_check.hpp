#pragma once

// Ways to find that entries have changed which should not have: all of their bytes, a slice of them, or a few samples.

#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/read_part.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/detail/crc32c.hpp>
#include <hookline/support/detail/mix_bits.hpp>
#include <hookline/support/detail/parallel.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

namespace hookline::detail {

/// A hash of the entries' names, dtypes and shapes, which is the same on every machine.
[[nodiscard]] inline std::uint64_t hash_of_layout(std::span<const state_entry> entries) noexcept {
  std::uint64_t hash = 0;
  for (const auto& entry : entries) {
    hash = mix_bits(hash + crc32c(std::as_bytes(std::span{entry.name}), static_cast<std::uint32_t>(entry.view.type)));
    for (const auto length : entry.view.shape) hash = mix_bits(hash + static_cast<std::uint64_t>(length));
  }
  return hash;
}

/// A hash of an entry's first and last elements, and of two that the seed chooses. It is 0 for one that is on a device.
[[nodiscard]] inline std::uint64_t sample_of(const state_entry& entry, std::uint64_t seed) noexcept {
  const auto& view = entry.view;
  if (view.data == nullptr || view.size() == 0 || bits_in(view.type) < 8) return 0;
  std::int64_t places[4]{};
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    const auto length = static_cast<std::uint64_t>(view.shape[axis]);
    seed = mix_bits(seed);
    places[1] += view.strides[axis] * (view.shape[axis] - 1);
    places[2] += view.strides[axis] * static_cast<std::int64_t>(seed % length);
    places[3] += view.strides[axis] * static_cast<std::int64_t>((seed >> 24U) % length);
  }
  const auto width = size_of(view.type);
  std::uint64_t hash = 0;
  for (const auto place : places) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const std::byte*>(view.data) + (place * static_cast<std::int64_t>(width)), width);
    hash = mix_bits(hash + bits);
  }
  return hash;
}

/// The checksum of each chunk of some entries. The entries that are compared with it must have the same layout.
class entry_checksums {
 public:
  entry_checksums() = default;

  explicit entry_checksums(std::span<const state_entry> entries) {
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto size = entries[i].view.size_bytes();
      const auto most = can_read_parts(entries[i]) ? chunk_size : size;
      for (std::size_t done = 0; done < size; done += most) chunks_.push_back({i, done, std::min(most, size - done)});
    }
    measure(entries, chunks_);
  }

  /// One number for them all. It does not depend on where the entries lie, or on their strides.
  [[nodiscard]] std::uint64_t combined() const noexcept {
    std::uint64_t hash = 0;
    std::uint32_t of_entry = 0;
    for (std::size_t i = 0; i < chunks_.size(); ++i) {
      of_entry = crc32c_join(chunks_[i].offset == 0 ? 0 : of_entry, chunks_[i].checksum, chunks_[i].size);
      if (i + 1 == chunks_.size() || chunks_[i + 1].offset == 0) hash = mix_bits(hash + of_entry);
    }
    return hash;
  }

  /// The place of the first entry that has changed.
  [[nodiscard]] std::optional<std::size_t> find_change(std::span<const state_entry> entries) const {
    return find_change(entries, chunks_);
  }

  /// The same, among about this many bytes. Each call goes on from where the one before ended.
  [[nodiscard]] std::optional<std::size_t> find_change_in_slice(std::span<const state_entry> entries,
                                                                std::size_t bytes) {
    const auto first = next_ < chunks_.size() ? next_ : 0;
    next_ = first;
    for (std::size_t taken = 0; taken < bytes && next_ < chunks_.size();) taken += chunks_[next_++].size;
    return find_change(entries, std::span{chunks_}.subspan(first, next_ - first));
  }

 private:
  struct chunk {
    std::size_t entry;
    std::size_t offset;
    std::size_t size;
    std::uint32_t checksum = 0;
  };

  [[nodiscard]] static std::optional<std::size_t> find_change(std::span<const state_entry> entries,
                                                              std::span<const chunk> before) {
    std::vector<chunk> now{before.begin(), before.end()};
    measure(entries, now);
    for (std::size_t i = 0; i < now.size(); ++i) {
      if (now[i].checksum != before[i].checksum) return now[i].entry;
    }
    return std::nullopt;
  }

  static void measure(std::span<const state_entry> entries, std::span<chunk> chunks) {
    wait_for_devices(entries);
    for (auto& one : chunks) {
      if (!can_read_parts(entries[one.entry])) one.checksum = checksum_of(entries[one.entry], one);
    }
    in_parallel(chunks.size(), [&](std::size_t i) {
      if (can_read_parts(entries[chunks[i].entry]))
        chunks[i].checksum = checksum_of(entries[chunks[i].entry], chunks[i]);
    });
  }

  [[nodiscard]] static std::uint32_t checksum_of(const state_entry& entry, const chunk& part) {
    const auto& view = entry.view;
    if (view.is_on_host() && view.is_dense()) return crc32c(view.bytes().subspan(part.offset, part.size));
    byte_buffer buffer;
    buffer.reserve(can_read_parts(entry) ? part.size : view.size_bytes());
    if (can_read_parts(entry)) {
      read_part(entry, part.offset, {buffer.data(), part.size});
      return crc32c({buffer.data(), part.size});
    }
    entry.copy_to({buffer.data(), view.size_bytes()});
    return crc32c({buffer.data() + part.offset, part.size});
  }

  std::vector<chunk> chunks_;
  std::size_t next_ = 0;
};

}  // namespace hookline::detail
