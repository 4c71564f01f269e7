#pragma once

#include <hookline/state/detail/lerp_visitor.hpp>
#include <hookline/state/state.hpp>

#include <concepts>
#include <vector>

namespace hookline {

/// Moves one state part of the way to another with the same names and shapes. Keep the object from one update to the
/// next, since it reuses its memory.
class state_lerp {
 public:
  state_lerp() noexcept;
  state_lerp(const state_lerp& other);
  state_lerp(state_lerp&& other) noexcept;
  state_lerp& operator=(const state_lerp& other);
  state_lerp& operator=(state_lerp&& other) noexcept;
  ~state_lerp();

  /// Does `average += weight * (value - average)` for every floating-point number, and copies all else. The product
  /// and the sum are rounded separately, so every CPU gives the same bits. A type whose tensor_traits or state_traits
  /// have a `lerp` is updated by that. It throws if the states differ in shape, or if the average holds floats of fewer
  /// than 32 bits, and `average` may then be partly updated.
  template <state Average, state Value>
  void operator()(Average& average, const Value& value, double weight) {
    detail::lerp_visitor visitor{weight, averages_, values_};
    if constexpr (std::same_as<Average, Value>) {
      visitor.visit(average, value);
    } else {
      visitor.by_entries(detail::state_source::of(average), detail::state_source::of(value));
    }
  }

  /// Gives the average the value, and its sizes. Floats keep the average's dtype.
  template <state Average, state Value>
  static void copy(Average& average, const Value& value) {
    copy_entries(state_ref{average}, entries_of(value));
  }

 private:
  static void copy_entries(state_ref average, std::vector<state_entry> value);

  std::vector<state_entry> averages_;
  std::vector<state_entry> values_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/lerp.ipp>
#endif
