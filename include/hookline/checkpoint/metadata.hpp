#pragma once

#include <hookline/support/text.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hookline {

/// A metric of one checkpoint. The best `keep` checkpoints by it are never pruned. A NaN is no score.
struct score {
  std::string name;
  double value = 0;
  bool higher_is_better = false;
  std::size_t keep = 1;
};

/// What a checkpoint says of itself, besides its entries.
struct checkpoint_metadata {
  /// The global step. A file that is not a checkpoint may have none.
  std::optional<std::int64_t> step{};
  /// When it was saved, in seconds since 1970.
  double wall_time = 0;
  /// When the first checkpoint of the run was saved, even once that one is deleted.
  double first_wall_time = 0;
  /// The number of replicas whose own entries it holds.
  int replicas = 1;
  text_map settings{};
  std::vector<score> scores{};
  /// Whether it was saved only because the run was stopping.
  bool is_extra = false;
  /// The seconds since the run's first checkpoint, which `keep_every` counts. It never goes back.
  double age = 0;
  /// Whether it was saved to be kept for good. A checkpoint of release 0.1 does not say.
  std::optional<bool> is_permanent{};
  /// The name of the file beside it that holds its frozen entries, if it has any.
  std::string frozen_file{};
};

/// Reads the "hookline." keys of a file's metadata. A key that is missing or malformed leaves its member at the
/// default.
[[nodiscard]] checkpoint_metadata checkpoint_metadata_of(const text_map& texts);

namespace detail {

/// The keys and values that `checkpoint_metadata_of` reads back.
[[nodiscard]] text_map as_text_map(const checkpoint_metadata& metadata);

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/metadata.ipp>
#endif
