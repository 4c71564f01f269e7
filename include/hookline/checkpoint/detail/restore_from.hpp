#pragma once

#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/os/path.hpp>

namespace hookline::detail {

/// Restores from a verified file, as this rank. With no_rank, members marked per_replica stay as they are.
inline restore_outcome restore_from(const tensor_file& source, state_ref target, bool resize, int rank) {
  const restore_rules rules{.resize = resize, .keep_per_replica = rank == no_rank};
  const auto name = fmt::format("'{}'", path_text(source.path()));
  if (checkpoint_metadata_of(source.metadata()).replicas == 1)
    return restore_entries(source.entries(), target, rules, name);
  return restore_entries(as_seen_by_rank(source.entries(), rank), target, rules, name);
}

}  // namespace hookline::detail
