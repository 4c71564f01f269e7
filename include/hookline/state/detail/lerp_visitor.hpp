#pragma once

#include <hookline/state/detail/lerp_numbers.hpp>
#include <hookline/state/detail/walk.hpp>
#include <hookline/state/fenced.hpp>
#include <hookline/state/state.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <vector>

namespace hookline::detail {

/// Walks an average and a value in step. It follows their types as far as it can, so that a tensor's own `lerp` is
/// found and no names are built. What is left goes entry by entry. Whatever is not floating-point is copied.
struct lerp_visitor {
  double weight;
  std::vector<state_entry>& averages;
  std::vector<state_entry>& values;

  template <class T>
  void visit(T& average, const T& value) {
    if constexpr (requires { state_traits<T>::lerp(average, value, weight); }) {
      state_traits<T>::lerp(average, value, weight);
    } else if constexpr (requires { tensor_traits<T>::lerp(average, value, weight); }) {
      tensor_traits<T>::lerp(average, value, weight);
    } else {
      detail::walk(*this, average, value);
    }
  }

  template <class T, mark Mark>
  void visit(marked<T, Mark>& average, const marked<T, Mark>& value) {
    visit(average.get(), value.get());
  }

  template <class T>
  void visit(fenced<T>& average, const fenced<T>& value) {
    visit(average.edit(), *value);
  }

  void on_traits(const auto& average, const auto& value) {
    by_entries(state_source::of(average), state_source::of(value));
  }

  /// Numbers and plain arrays get no view, whose making would dominate a small update.
  template <class T>
  void on_tensor(T& average, const T& value) {
    if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
      average = moved(average, value, static_cast<T>(weight), opaque_ones<unsigned_like<T>>);
    } else if constexpr (float_array<T>) {
      if (std::ranges::size(average) != std::ranges::size(value)) refuse_changed_shape();
      lerp_numbers(std::ranges::data(average), std::ranges::data(value), std::ranges::size(value),
                   static_cast<std::ranges::range_value_t<T>>(weight));
    } else if (!lerp_in_place(view_of(average), view_of(value), weight)) {
      by_entries(state_source::of(average), state_source::of(value));
    }
  }

  static void on_enum(auto& average, const auto& value) { average = value; }
  static void on_text(auto& average, const auto& value) { average = value; }
  static void on_random(auto& average, const auto& value) { average = value; }

  void on_optional(auto& average, const auto& value) {
    if (!average != !value) refuse_changed_shape();
    if (value) visit(*average, *value);
  }

  void on_map(auto& average, const auto& value) {
    if (average.size() != value.size()) refuse_changed_shape();
    for (const auto& item : average) {
      if (!value.contains(item.first)) refuse_changed_shape();
    }
    const auto update = [&](const auto& /*key*/, auto& mean, const auto& item) { this->visit(mean, item); };
    detail::for_each_item(update, average, value);
  }

  void on_sequence(auto& average, const auto& value) {
    if (std::ranges::size(average) != std::ranges::size(value)) refuse_changed_shape();
    const auto update = [&](std::size_t /*place*/, auto& mean, const auto& item) { this->visit(mean, item); };
    detail::for_each_element(std::ranges::size(value), update, std::ranges::begin(average), std::ranges::begin(value));
  }

  void on_member(auto /*name*/, auto& average, const auto& value) { visit(average, value); }

  void by_entries(state_source average, state_source value) const;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/lerp_visitor.ipp>
#endif
