#pragma once

#include <hookline/state/state.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace hookline {
namespace detail {

/// A number that this process has not given out before, and that is not 0.
[[nodiscard]] std::uint32_t new_frozen_version() noexcept;

/// Marks an entry as frozen, unless it is of a kind that every step may change.
void freeze(state_entry& entry, std::uint32_t version) noexcept;

/// Whether this pass of a restore gives new values to anything at the present path.
[[nodiscard]] bool replaces_values(state_reader& reader);

}  // namespace detail

/// A member that training never changes. It is written to a run's directory once, and each checkpoint refers to that
/// file. A restore or a warm start still fills it. Its entries have the names that they would have without this.
template <state T>
class frozen {
 public:
  frozen()
    requires std::default_initializable<T>
      : value_() {}
  frozen(T value) : value_(std::move(value)) {}  // NOLINT(*-explicit-*): it stands in for the value.

  [[nodiscard]] const T& operator*() const noexcept { return value_; }
  [[nodiscard]] const T* operator->() const noexcept { return &value_; }
  operator const T&() const noexcept { return value_; }  // NOLINT(*-explicit-*)

 private:
  friend state_traits<frozen>;

  T value_;
  std::uint32_t version_ = detail::new_frozen_version();
};

template <class T>
struct state_traits<frozen<T>> {
  static void save(const frozen<T>& member, state_writer& writer) {
    for (auto& entry : writer.write_and_list(detail::state_source::of(*member))) detail::freeze(entry, member.version_);
  }

  static void restore(frozen<T>& member, state_reader& reader) {
    if (detail::replaces_values(reader)) member.version_ = detail::new_frozen_version();
    reader.read(member.value_);
  }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/frozen.ipp>
#endif
