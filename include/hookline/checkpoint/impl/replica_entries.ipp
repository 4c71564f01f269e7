#pragma once

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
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

HOOKLINE_INLINE void overlay_own_entries(std::vector<state_entry>& entries, std::vector<state_entry> own) {
  if (own.empty()) return;
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < entries.size(); ++place) places.emplace(entries[place].name, place);
  for (auto& entry : own) {
    entry.placement = placement::own_copy;
    const auto found = places.find(entry.name);
    (found != places.end() ? entries[found->second] : entries.emplace_back()) = std::move(entry);
  }
}

HOOKLINE_INLINE std::vector<state_entry> as_seen_by_rank(std::span<const state_entry> stored, int rank) {
  std::vector<state_entry> seen;
  seen.reserve(stored.size());
  std::vector<state_entry> own;
  std::set<std::string_view> owned_by_others;
  for (const auto& entry : stored) {
    const auto owner = rank_in(entry.name);
    if (!owner) {
      seen.push_back(entry);
      continue;
    }
    const auto name = std::string_view{entry.name}.substr(entry.name.find('/', replicas_prefix.size()) + 1);
    if (owner == rank) {
      own.emplace_back(entry).name = name;
    } else {
      owned_by_others.insert(name);
    }
  }
  for (auto& entry : seen) {
    if (owned_by_others.contains(entry.name)) entry.placement = placement::own_copy;
  }
  overlay_own_entries(seen, std::move(own));
  return seen;
}

}  // namespace detail

HOOKLINE_INLINE std::string replica_prefix(int rank) { return fmt::format("{}{}/", detail::replicas_prefix, rank); }

}  // namespace hookline
