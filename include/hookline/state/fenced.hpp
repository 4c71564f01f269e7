#pragma once

#include <hookline/state/detail/fence.hpp>
#include <hookline/state/state.hpp>

#include <concepts>
#include <type_traits>
#include <utility>

namespace hookline {

/// A member that a save copies behind the next step, so that training does not wait for the copy. Reading it is const
/// and never waits. `edit()` is the way to change it. Its entries have the names that they would have without this.
template <state T>
class fenced {
 public:
  fenced()
    requires std::default_initializable<T>
      : value_() {}
  fenced(T value) : value_(std::move(value)) {}  // NOLINT(*-explicit-*): it stands in for the value.

  fenced(const fenced& other)
    requires std::copy_constructible<T>
      : value_(*other) {}
  fenced(fenced&& other) noexcept(std::is_nothrow_move_constructible_v<T>) : value_(std::move(other.edit())) {}

  fenced& operator=(const fenced& other)
    requires std::is_copy_assignable_v<T>
  {
    if (this != &other) edit() = *other;
    return *this;
  }
  fenced& operator=(fenced&& other) noexcept(std::is_nothrow_move_assignable_v<T>)
    requires std::is_move_assignable_v<T>
  {
    edit() = std::move(other.edit());
    return *this;
  }

  ~fenced() { fence_.open(); }

  [[nodiscard]] const T& operator*() const noexcept { return value_; }
  [[nodiscard]] const T* operator->() const noexcept { return &value_; }
  operator const T&() const noexcept { return value_; }  // NOLINT(*-explicit-*)

  /// Waits if a save is still copying this member, and helps with that. The result may be changed until the step ends,
  /// so each step calls this again. Several threads may call it at once.
  T& edit() noexcept {
    fence_.open();
    return value_;
  }

 private:
  friend state_traits<fenced>;

  T value_;
  mutable detail::fence fence_{detail::state_source::of(*this)};
};

template <class T>
struct state_traits<fenced<T>> {
  static void save(const fenced<T>& member, state_writer& writer) {
    for (auto& entry : writer.write_and_list(detail::state_source::of(*member))) {
      if (entry.fence == nullptr && !entry.changes_at_any_time) entry.fence = &member.fence_;
    }
  }

  static void restore(fenced<T>& member, state_reader& reader) {
    reader.read(reader.is_committing() ? member.edit() : member.value_);
  }
};

}  // namespace hookline
