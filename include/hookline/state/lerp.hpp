#pragma once

#include <hookline/state/detail/lerp_visitor.hpp>
#include <hookline/state/state.hpp>

#include <vector>

namespace hookline {

/// Moves one state part of the way to another of the same type. Keep the object from one update to the next, since it
/// reuses its memory.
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
  /// have a `lerp` is updated by that. It throws if the states differ in shape, or hold floats of fewer than 32 bits,
  /// and `average` may then be partly updated.
  template <class State>
  void operator()(State& average, const State& value, double weight) {
    detail::lerp_visitor{weight, averages_, values_}.visit(average, value);
  }

 private:
  std::vector<state_entry> averages_;
  std::vector<state_entry> values_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/lerp.ipp>
#endif
