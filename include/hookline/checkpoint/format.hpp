#pragma once

// A file is a little-endian 64-bit length, a JSON header of that length, and the tensors' bytes: safetensors.
// docs/checkpoint-format.md has the rest.

#include <hookline/support/error.hpp>

#include <cstddef>
#include <cstdint>

namespace hookline {

/// The newest version that this release reads. It writes that for a checkpoint with frozen entries, and otherwise 1.
inline constexpr std::int64_t checkpoint_format = 2;

/// The longest header that is read or written, as in Python's safetensors.
inline constexpr std::size_t max_header_bytes = 100'000'000;

/// The most files that the index of a sharded model may name. The index itself is at most `max_header_bytes` long.
inline constexpr std::size_t max_shards = 1000;

/// A file is cut short, fails a checksum or is not safetensors at all.
class HOOKLINE_PROCESS_WIDE damaged_error : public error {
 public:
  using error::error;
};

}  // namespace hookline
