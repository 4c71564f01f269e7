#pragma once

// With several replicas, an entry that is one replica's own is stored as "hookline/replicas/RANK/NAME". The exception
// is the chief's value of an entry whose placement is own_copy, which keeps its plain name.

#include <hookline/state/entry.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// Which replica this is, counting from 0, and how many there are.
struct replica_id {
  int rank = 0;
  int count = 1;
};

/// Returns the prefix of the state_part under which a save is given another replica's own entries.
[[nodiscard]] std::string replica_prefix(int rank);

namespace detail {

/// The rank of a reader that takes only what the replicas share.
inline constexpr int no_rank = -1;

/// The replica whose own entry has this stored name, or nothing for a shared entry.
[[nodiscard]] std::optional<int> rank_in(std::string_view name);

/// Gives this replica's own entries their stored names, and returns the number of replicas that the entries are of.
int file_under_rank(std::vector<state_entry>& entries, replica_id replica);

/// Puts a replica's own entries in place of those that have the same names, and adds the rest.
void overlay_own_entries(std::vector<state_entry>& entries, std::vector<state_entry> own);

/// The shared entries, and this rank's own under their plain names.
[[nodiscard]] std::vector<state_entry> as_seen_by_rank(std::span<const state_entry> stored, int rank);

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/replica_entries.ipp>
#endif
