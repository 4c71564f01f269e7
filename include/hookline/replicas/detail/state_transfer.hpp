#pragma once

// How a session's state gets from one replica to another. Each of these follows an all-reduce.

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/replicas/detail/state_message.hpp>
#include <hookline/state/state.hpp>

#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A state as it arrived from another replica.
struct received_state {
  std::string shared;
  std::string own{};
  bool has_own = false;  ///< Without it, members marked per_replica stay as they are.

  void restore_into(state_ref target, bool resize) const {
    std::vector<state_entry> entries;
    decode_entries(shared, entries);
    std::vector<state_entry> own_entries;
    decode_entries(own, own_entries);
    overlay_own_entries(entries, std::move(own_entries));
    restore_entries(entries, target, {.resize = resize, .keep_per_replica = !has_own}, "the other replicas' state");
  }
};

/// Hands each worker its own entries of the checkpoint that the chief has open, so that it need not see the directory.
[[nodiscard]] inline std::string scatter_own_entries(point_to_point& group, std::span<const state_entry> stored) {
  if (group.rank() != 0) return receive_text(group, 0);
  std::vector<std::vector<state_entry>> owned(static_cast<std::size_t>(group.size()));
  for (const auto& entry : stored) {
    const int owner = rank_in(entry.name).value_or(0);
    if (owner > 0 && owner < group.size())
      owned[static_cast<std::size_t>(owner)].emplace_back(entry).name.erase(0, replica_prefix(owner).size());
  }
  for (int rank = 1; rank < group.size(); ++rank)
    send_text(group, rank, encode_entries(owned[static_cast<std::size_t>(rank)]));
  return {};
}

/// All entries but those that have this placement.
[[nodiscard]] inline std::string encode_entries_except(const state_parts& parts, placement unwanted) {
  auto entries = entries_of(parts);
  std::erase_if(entries, [unwanted](const state_entry& entry) { return entry.placement == unwanted; });
  return encode_entries(entries);
}

/// The workers' own entries, kept on the chief while it saves them.
class gathered_state {
 public:
  [[nodiscard]] state_parts gather_from(point_to_point& group, std::string own) {
    messages_ = gather(group, std::move(own));
    entries_.assign(messages_.size(), {});
    state_parts parts;
    for (int rank = 1; rank < std::ssize(messages_); ++rank) {
      const auto place = static_cast<std::size_t>(rank);
      decode_entries(messages_[place], entries_[place]);
      parts.push_back({replica_prefix(rank), state_ref{entries_[place]}});
    }
    return parts;
  }

 private:
  std::vector<std::string> messages_;
  std::vector<std::vector<state_entry>> entries_;
};

}  // namespace hookline::detail
