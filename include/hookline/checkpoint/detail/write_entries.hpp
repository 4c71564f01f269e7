#pragma once

#include <hookline/checkpoint/detail/header_writer.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/detail/read_part.hpp>
#include <hookline/state/detail/refuse_nan.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hookline::detail {

/// Where the entries start, if they lie in memory as they will in the file, as a copy's do. Otherwise null.
[[nodiscard]] inline const std::byte* packed_start(std::span<const state_entry> entries, const packing& layout) {
  const std::byte* start = nullptr;
  std::optional<std::uintptr_t> address;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto& view = entries[i].view;
    if (view.size() == 0) continue;
    const auto implied = reinterpret_cast<std::uintptr_t>(view.data) - layout.offset_of(i);
    if (view.data == nullptr || !view.is_dense() || address.value_or(implied) != implied) return nullptr;
    address = implied;
    if (layout.offset_of(i) == 0) start = view.bytes().data();
  }
  return address.value_or(0) % file::uncached_alignment == 0 ? start : nullptr;
}

/// Writes and syncs a whole file. Entries that are not packed already go through one buffer of a fixed size. Given a
/// step, it refuses a NaN as a save of that step does. `frozen_file` names the file with the rest of a checkpoint.
inline void write_entries(atomic_file& out, std::span<const state_entry> entries, const text_map& metadata,
                          std::optional<std::int64_t> checked_step = {}, std::string_view frozen_file = {}) {
  constexpr std::size_t block = 16 << 20;  // Enough to keep a disk's queue full.
  const packing layout{entries};
  auto head = encode_head(entries, layout, metadata, frozen_file);
  const auto* const packed = packed_start(entries, layout);
  byte_buffer buffer;
  if (packed == nullptr) buffer.reserve(std::min(layout.size(), block));
  wait_for_devices(entries);

  host_tensor whole;
  const auto gather = [&](const state_entry& entry, std::size_t offset, std::span<std::byte> target) {
    if (can_read_parts(entry)) return read_part(entry, offset, target);
    if (offset == 0) whole = host_tensor::of(entry);
    copy_range(whole.view(), offset, target);
  };
  std::uint32_t crc = 0;
  for (std::size_t done = 0; done < layout.size(); done += block) {
    const std::span bytes{packed != nullptr ? packed + done : buffer.data(), std::min(block, layout.size() - done)};
    for (std::size_t chunk = 0; chunk < bytes.size(); chunk += chunk_size) {
      layout.for_each_piece(done + chunk, chunk_size, [&](const packing::piece& piece) {
        const auto& entry = entries[piece.entry];
        const auto place = chunk + piece.offset_in_range;
        if (packed == nullptr) gather(entry, piece.offset_in_entry, {buffer.data() + place, piece.size});
        if (checked_step) refuse_nan(entry, piece.offset_in_entry, bytes.subspan(place, piece.size), *checked_step);
      });
      crc = crc32c(bytes.subspan(chunk, std::min(chunk_size, bytes.size() - chunk)), crc);
    }
    out.write_at(head.size() + done, bytes);
  }
  seal(head, crc);
  out.write_at(0, std::as_bytes(std::span{head}));
  out.finish();
}

}  // namespace hookline::detail
