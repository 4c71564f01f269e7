#pragma once

// Moves one state part of the way to another of the same type: average += weight * (value - average).

#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/state/state.hpp>

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

template <std::floating_point Real>
using unsigned_like = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;

/// All ones, unknown to the compiler. A product that is masked with it cannot be fused with the sum that follows, so
/// the result is the same on every CPU and under every flag.
template <class Bits>
inline const volatile Bits opaque_ones = ~Bits{0};

/// Equal numbers give no change, so that an infinity in both, as in an attention mask, does not become a NaN.
template <std::floating_point Real>
[[nodiscard, gnu::always_inline]] inline Real moved(Real average, Real value, Real weight,
                                                    unsigned_like<Real> ones) noexcept {
  using bits = unsigned_like<Real>;
  const bits differs = bits{0} - static_cast<bits>(std::bit_cast<bits>(average) != std::bit_cast<bits>(value));
  return average + std::bit_cast<Real>(std::bit_cast<bits>(weight * (value - average)) & differs & ones);
}

template <std::floating_point Real>
[[gnu::always_inline]] inline void lerp_block(Real* __restrict average, const Real* __restrict value, std::size_t size,
                                              Real weight, unsigned_like<Real> ones) noexcept {
  for (std::size_t i = 0; i < size; ++i) average[i] = moved(average[i], value[i], weight, ones);
}

template <std::floating_point Real>
void lerp_numbers(Real* average, const Real* value, std::size_t size, Real weight) {
  const auto lerp_range = [=, ones = opaque_ones<unsigned_like<Real>>](std::size_t first, std::size_t last) {
    with_best_vectors([=] {
      constexpr std::size_t block = 32;
      auto i = first;
      for (; i + block <= last; i += block) lerp_block(average + i, value + i, block, weight, ones);
      lerp_block(average + i, value + i, last - i, weight, ones);
    });
  };
  constexpr std::size_t piece = (std::size_t{1} << 20U) / sizeof(Real);
  if (size <= piece) return lerp_range(0, size);
  in_parallel(((size - 1) / piece) + 1, [&](std::size_t i) { lerp_range(i * piece, std::min((i + 1) * piece, size)); });
}

/// Whether the elements fill one stretch of the host's memory from `data` on, in whatever order.
[[nodiscard]] inline bool is_one_block(const tensor_view& view) noexcept {
  std::int64_t reach = 1;
  for (std::size_t axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] <= 0) return false;
    reach += (view.shape[axis] - 1) * view.strides[axis];
  }
  return view.data != nullptr && reach == view.shape.product();
}

/// These need no view, whose making would dominate a small update.
template <class T>
concept float_array = contiguous_numbers<T> && std::floating_point<std::ranges::range_value_t<T>>;

/// Follows the two states' types as far as it can, so that a tensor's own `lerp` is found and no names are built.
/// What is left goes entry by entry. Whatever is not floating-point is copied.
template <class IfUsed = void>
class state_lerp {
 public:
  template <class T>
  void operator()(T& average, const T& value, double weight) {
    if constexpr (requires { state_traits<T>::lerp(average, value, weight); }) {
      state_traits<T>::lerp(average, value, weight);
    } else if constexpr (requires { tensor_traits<T>::lerp(average, value, weight); }) {
      tensor_traits<T>::lerp(average, value, weight);
    } else if constexpr (has_state_traits<T>) {
      by_entries(average, value, weight);
    } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
      average = moved(average, value, static_cast<T>(weight), opaque_ones<unsigned_like<T>>);
    } else if constexpr (float_array<T>) {
      require_alike(std::ranges::size(average) == std::ranges::size(value));
      lerp_numbers(std::ranges::data(average), std::ranges::data(value), std::ranges::size(value),
                   static_cast<std::ranges::range_value_t<T>>(weight));
    } else if constexpr (tensor<T>) {
      if (!in_place(view_of(average), view_of(value), weight)) by_entries(average, value, weight);
    } else if constexpr (leaf<T>) {
      average = value;
    } else if constexpr (hana_struct<T>) {
      boost::hana::unpack(boost::hana::accessors<T>(), [&](auto... member) {
        ((*this)(boost::hana::second(member)(average), boost::hana::second(member)(value), weight), ...);
      });
    } else if constexpr (tuple_like<T>) {
      [&]<std::size_t... Place>(std::index_sequence<Place...>) {
        ((*this)(get<Place>(average), get<Place>(value), weight), ...);
      }(std::make_index_sequence<std::tuple_size_v<T>>{});
    } else if constexpr (optional_like<T>) {
      require_alike(average.has_value() == value.has_value());
      if (value) (*this)(*average, *value, weight);
    } else if constexpr (map_like<T>) {
      require_alike(average.size() == value.size());
      for (const auto& [name, item] : value) {
        require_alike(average.contains(name));
        (*this)(average.at(name), item, weight);
      }
    } else if constexpr (sequence<T>) {
      require_alike(std::ranges::size(average) == std::ranges::size(value));
      for (auto item = std::ranges::begin(value); auto& mean : average) (*this)(mean, *item++, weight);
    }
  }

  template <class T, mark Mark>
  void operator()(marked<T, Mark>& average, const marked<T, Mark>& value, double weight) {
    (*this)(average.get(), value.get(), weight);
  }

  /// Returns false if the two are not floats that are laid out alike on the host.
  static bool in_place(const tensor_view& average, const tensor_view& value, double weight) {
    require_alike(average.type == value.type && average.shape == value.shape);
    if (average.strides != value.strides || !is_one_block(average) || value.data == nullptr) return false;
    const auto as = [&]<class Real>(Real rounded_weight) {
      lerp_numbers(static_cast<Real*>(const_cast<void*>(average.data)), static_cast<const Real*>(value.data),
                   average.size_bytes() / sizeof(Real), rounded_weight);
      return true;
    };
    if (average.type == dtype::f64) return as(weight);
    return (average.type == dtype::f32 || average.type == dtype::c64) && as(static_cast<float>(weight));
  }

 private:
  static void require_alike(bool are_alike) {
    if (!are_alike) fail("the weights have changed shape since their moving average began");
  }

  void by_entries(state_ref average, state_ref value, double weight) {
    list_entries(average, averages_);
    list_entries(value, values_);
    require_alike(averages_.size() == values_.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      // Text that stands for a member, such as a random engine's, cannot be written back.
      if (averages_[i].access.read_only || values_[i].view.size() == 0) continue;
      if (!in_place(averages_[i].view, values_[i].view, weight)) through_copies(averages_[i], values_[i], weight);
    }
  }

  static void through_copies(const state_entry& average, const state_entry& value, double weight) {
    const auto present = host_tensor::dense(value);
    if (!is_floating(value.view.type)) return average.assign_from(present.view().bytes());
    const auto mean = host_tensor::copy_of(average);
    if (!in_place(mean.view(), {value.view.type, value.view.shape, present.view().data}, weight)) {
      fail("a moving average in {} would round its updates away; average a float32 copy of the weights",
           name_of(value.view.type));
    }
    average.assign_from(mean.view().bytes());
  }

  std::vector<state_entry> averages_;
  std::vector<state_entry> values_;
};

}  // namespace hookline::detail
