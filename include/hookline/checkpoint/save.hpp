#pragma once

#include <hookline/checkpoint/header.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/refuse_nan.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>

namespace hookline {
namespace detail {

/// Writes and syncs a whole file, through one small buffer. Given a step, it refuses a NaN as a save of that step does.
inline void write_entries(atomic_file& out, std::span<const state_entry> entries,
                                            const text_map& metadata, std::optional<std::int64_t> checked_step = {}) {
  const packing layout{entries};
  auto head = encode_head(entries, layout, metadata);
  // Writes end on multiples of this, so the kernel can cache the file in huge pages, which are far quicker to map.
  constexpr std::size_t block = 2 << 20;
  byte_buffer buffer;
  buffer.reserve(std::min(layout.size(), block));
  host_tensor source;
  std::uint32_t crc = 0;
  for (std::size_t done = 0; done < layout.size();) {
    const std::span bytes{buffer.data(), std::min(block - ((head.size() + done) % block), layout.size() - done)};
    layout.for_each_piece(done, bytes.size(), [&](const packing::piece& piece) {
      const auto& entry = entries[piece.entry];
      const auto target = bytes.subspan(piece.offset_in_range, piece.size);
      if (piece.offset_in_entry == 0) source = host_tensor::of(entry);
      copy_range(source.view(), piece.offset_in_entry, target);
      if (checked_step) refuse_nan(entry, piece.offset_in_entry, target, *checked_step);
    });
    crc = crc32c(bytes, crc);
    out.write_at(head.size() + done, bytes);
    done += bytes.size();
  }
  seal(head, crc);
  out.write_at(0, std::as_bytes(std::span{head}));
  out.finish();
}

}  // namespace detail

/// Writes these entries as a checksummed safetensors file, creating its directory. The file appears whole and durable,
/// or not at all.
inline void save_entries(const std::filesystem::path& path, std::span<const state_entry> entries,
                                           const text_map& metadata = {}) {
  detail::make_durable_directories(detail::directory_of(path));
  detail::atomic_file out{path};
  detail::write_entries(out, entries, metadata);
  out.publish();
}

/// Saves any state, or any member of one, as save_entries does. It saves NaNs like other values.
template <class State>
void save_state(const std::filesystem::path& path, const State& source, const text_map& metadata = {}) {
  save_entries(path, entries_of(source), metadata);
}

}  // namespace hookline
