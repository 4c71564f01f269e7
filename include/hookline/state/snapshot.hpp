#pragma once

#include <hookline/state/state.hpp>
#include <hookline/support/detail/byte_buffer.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace hookline {

/// A copy of a state's entries, on the host. It is a state itself, and always takes whatever was saved.
class snapshot {
 public:
  snapshot() noexcept;
  snapshot(const snapshot& other);
  snapshot(snapshot&& other) noexcept;
  snapshot& operator=(const snapshot& other);
  snapshot& operator=(snapshot&& other) noexcept;
  ~snapshot();

  /// Copies a state.
  template <class State>
  [[nodiscard]] static snapshot of(const State& source) {
    snapshot copy;
    copy.assign(source);
    return copy;
  }

  /// Replaces the contents with a copy of this state, reusing the memory.
  template <class State>
  void assign(const State& source) {
    capture_source(detail::state_source::of(source));
  }

  /// Copies these entries, and leaves the former list in their place for reuse. Given a step, it refuses a NaN as a
  /// save of that step does. After an error the snapshot is empty.
  void capture(std::vector<state_entry>& entries, std::optional<std::int64_t> checked_step = {});

  /// Gives a state the copied values, and its containers the sizes that they had. If the state does not fit, this
  /// throws a mismatch_error and changes nothing.
  void restore_into(state_argument target) const;

  /// Whether it holds no entries.
  [[nodiscard]] bool empty() const noexcept;
  /// The copied entries, each of which is dense and on the host.
  [[nodiscard]] const std::vector<state_entry>& entries() const noexcept { return entries_; }

 private:
  void capture_source(detail::state_source source);
  void copy_in(std::optional<std::int64_t> checked_step);

  std::vector<state_entry> entries_;
  detail::byte_buffer buffer_;
};

/// What was a replica's own is its own in a snapshot too. On another number of replicas, each gets the chief's copy.
template <>
struct state_traits<snapshot> {
  static void save(const snapshot& value, state_writer& writer);
  static void restore(snapshot& value, state_reader& reader);
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/snapshot.ipp>
#endif
