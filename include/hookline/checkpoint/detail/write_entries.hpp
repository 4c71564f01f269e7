#pragma once

#include <hookline/checkpoint/detail/header_writer.hpp>
#include <hookline/state/detail/packing.hpp>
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

namespace hookline::detail {

/// Writes and syncs a whole file, through one small buffer. Given a step, it refuses a NaN as a save of that step does.
inline void write_entries(atomic_file& out, std::span<const state_entry> entries, const text_map& metadata,
                          std::optional<std::int64_t> checked_step = {}) {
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

}  // namespace hookline::detail
