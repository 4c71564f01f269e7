#pragma once

// How a session's state gets from one replica to another. Each of these follows a vote.

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/replicas/collectives.hpp>
#include <hookline/replicas/state_message.hpp>
#include <hookline/state/state.hpp>

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A state as it arrived from another replica.
template <class IfUsed = void>
struct received_state {
  std::string shared;
  std::string own{};
  bool has_own = false;  ///< Without it, members marked per_replica stay as they are.

  void restore_into(state_ref target, bool resize) const {
    std::vector<state_entry> entries;
    decode_entries(shared, entries);
    decode_entries(own, entries);
    restore_entries(entries, target, {.resize = resize, .keep_per_replica = !has_own}, "the other replicas' state");
  }
};

/// Hands out the checkpoint that the chief has open, so that the others need not see its directory.
template <class IfUsed = void>
[[nodiscard]] received_state<> scatter_checkpoint(collectives<>& group, std::span<const state_entry> stored) {
  received_state<> mine{group.broadcast(0, encode_entries(as_seen_by_rank(stored, no_rank))), {}, true};
  if (group.rank() != 0) {
    mine.own = group.receive_text(0);
    return mine;
  }
  std::vector<std::vector<state_entry>> owned(group.size());
  for (const auto& entry : stored) {
    const int owner = rank_in(entry.name).value_or(0);
    if (owner > 0 && owner < group.size()) owned[owner].emplace_back(entry).name.erase(0, replica_prefix(owner).size());
  }
  for (int rank = 1; rank < group.size(); ++rank) group.send_text(rank, encode_entries(owned[rank]));
  return mine;
}

/// The members that are marked per_replica.
[[nodiscard]] inline std::string encode_own_entries(const state_parts& parts) {
  auto entries = entries_of(parts);
  std::erase_if(entries, [](const state_entry& entry) { return entry.placement != placement::per_replica; });
  return encode_entries(entries);
}

/// The workers' own entries, kept on the chief while it saves them.
template <class IfUsed = void>
class gathered_state {
 public:
  [[nodiscard]] state_parts gather(collectives<>& group, std::string own) {
    messages_ = group.gather(std::move(own));
    entries_.assign(messages_.size(), {});
    state_parts parts;
    for (int rank = 1; rank < std::ssize(messages_); ++rank) {
      decode_entries(messages_[rank], entries_[rank]);
      parts.push_back({replica_prefix(rank), state_ref{entries_[rank]}});
    }
    return parts;
  }

 private:
  std::vector<std::string> messages_;
  std::vector<std::vector<state_entry>> entries_;
};

}  // namespace hookline::detail
