#pragma once

#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/state/detail/walk.hpp>
#include <hookline/state/state.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <span>
#include <type_traits>
#include <vector>

namespace hookline::detail {

template <class T>
using runs = std::span<const std::span<T>>;

template <class T>
T* pack(runs<T> pieces, T* target) noexcept {
  for (const auto piece : pieces) target = std::copy(piece.begin(), piece.end(), target);
  return target;
}

template <class T>
const T* unpack(const T* source, runs<T> pieces) noexcept {
  for (const auto piece : pieces) {
    std::memcpy(piece.data(), source, piece.size_bytes());
    source += piece.size();
  }
  return source;
}

/// The tensors of one element type. Small ones are packed together, and large ones are averaged where they lie.
template <class T>
struct tensor_runs {
  static constexpr std::size_t large_bytes = 256 << 10;

  std::vector<std::span<T>> small_runs;
  std::vector<std::span<T>> large_runs;
  std::size_t size = 0;

  void clear() noexcept {
    small_runs.clear();
    large_runs.clear();
    size = 0;
  }
  void add(T* first, std::size_t count) {
    if (count != 0) (count * sizeof(T) < large_bytes ? small_runs : large_runs).emplace_back(first, count);
    size += count;
  }
  void copy_to(T* target) const noexcept { pack<T>(large_runs, pack<T>(small_runs, target)); }
  void copy_from(const T* source) const noexcept { unpack<T>(unpack<T>(source, small_runs), large_runs); }
};

/// Any gradients as runs of floats and doubles that may be overwritten. A tensor that has gaps, is on a device or holds
/// 16-bit floats is copied out, and `write_back` returns it.
class flat_gradients {
 public:
  tensor_runs<float> floats;
  tensor_runs<double> doubles;

  flat_gradients() noexcept;
  flat_gradients(flat_gradients&& other) noexcept;
  flat_gradients& operator=(flat_gradients&& other) noexcept;
  ~flat_gradients();

  /// Finds the runs of these gradients, reusing the memory of the last call. It throws for a tensor that is read-only,
  /// or does not hold floats of 16 bits or more.
  template <class Gradients>
  void assign(Gradients& gradients) {
    clear();
    visitor adder{*this};
    detail::walk(adder, gradients);
  }

  /// A hash that differs between gradients whose numbers do not correspond.
  [[nodiscard]] std::uint32_t layout() const noexcept { return layout_.value(); }

  /// Returns the runs that are copies to the tensors from which they came, through their state_traits if those made
  /// the copies.
  void write_back() const;

 private:
  struct host_copy;
  struct written_by_value;

  /// The usual kinds get no names, since naming each tensor would cost more than averaging a small one.
  struct visitor {
    flat_gradients& flat;

    template <class T>
    void on_tensor(T& value) {
      using plain = std::remove_const_t<T>;
      if constexpr (float_array<plain> && !read_only_tensor<plain>) {
        flat.add_array(const_cast<std::ranges::range_value_t<plain>*>(std::ranges::data(value)),
                       std::ranges::size(value));
      } else {
        flat.add_tensor(view_of(value), tensor_access::of(value));
      }
    }

    void on_sequence(auto& items) {
      flat.layout_.add(std::ranges::size(items));
      const auto add = [&](std::size_t /*place*/, auto& element) { detail::walk(*this, element); };
      detail::for_each_element(std::ranges::size(items), add, std::ranges::begin(items));
    }

    template <class Member>
    void on_member(auto /*name*/, Member&& member) {
      static_assert(std::is_lvalue_reference_v<Member>,
                    "hookline: this accessor returns a copy, which cannot take the mean; return a reference");
      static_assert(!std::is_const_v<std::remove_reference_t<Member>>,
                    "hookline: gradients are overwritten with their mean, so no part of them may be const");
      detail::walk(*this, member);
    }

    void on_traits(auto& value) { flat.add_by_name(state_ref{value}); }
    void on_enum(auto& value) { flat.add_by_name(state_ref{value}); }
    void on_text(auto& value) { flat.add_by_name(state_ref{value}); }
    void on_random(auto& value) { flat.add_by_name(state_ref{value}); }
    void on_optional(auto& value) { flat.add_by_name(state_ref{value}); }
    void on_map(auto& value) { flat.add_by_name(state_ref{value}); }
  };

  void clear() noexcept;
  void add_array(float* first, std::size_t count);
  void add_array(double* first, std::size_t count);
  void add_tensor(const tensor_view& view, const tensor_access& access);
  void add_by_name(state_ref source);
  [[nodiscard]] void* copy_out(const tensor_view& view, const tensor_access& access);
  static void write_back(const host_copy& copy);

  fingerprint layout_;
  std::vector<host_copy> copies_;
  std::size_t copy_count_ = 0;
  std::vector<state_entry> entries_;
  std::vector<written_by_value> by_value_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/detail/impl/flat_gradients.ipp>
#endif
