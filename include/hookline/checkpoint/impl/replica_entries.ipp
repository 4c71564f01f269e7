#pragma once

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

namespace detail {

inline constexpr std::string_view replicas_prefix = "hookline/replicas/";

HOOKLINE_INLINE std::optional<int> rank_in(std::string_view name) {
  if (!name.starts_with(replicas_prefix)) return std::nullopt;
  name.remove_prefix(replicas_prefix.size());
  return parse_number<int>(name.substr(0, name.find('/')));
}

HOOKLINE_INLINE int file_under_rank(std::vector<state_entry>& entries, replica_id replica) {
  for (const auto& entry : entries) replica.count = std::max(replica.count, rank_in(entry.name).value_or(0) + 1);
  if (replica.count == 1) return 1;
  for (auto& entry : entries) {
    if (entry.placement == placement::per_replica && !rank_in(entry.name))
      entry.name.insert(0, replica_prefix(replica.rank));
  }
  return replica.count;
}

HOOKLINE_INLINE std::vector<state_entry> as_seen_by_rank(std::span<const state_entry> stored, int rank) {
  std::vector<state_entry> seen;
  for (const auto& entry : stored) {
    const auto owner = rank_in(entry.name);
    if (owner && owner != rank) continue;
    seen.emplace_back() = entry;
    if (owner) seen.back().name.erase(0, replica_prefix(*owner).size());
  }
  return seen;
}

}  // namespace detail

HOOKLINE_INLINE std::string replica_prefix(int rank) { return fmt::format("{}{}/", detail::replicas_prefix, rank); }

}  // namespace hookline
