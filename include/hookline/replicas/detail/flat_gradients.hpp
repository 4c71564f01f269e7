#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/fingerprint.hpp>
#include <hookline/state/detail/packing.hpp>
#include <hookline/state/state.hpp>
#include <hookline/tensor/detail/narrowing.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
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

  std::vector<std::span<T>> small;
  std::vector<std::span<T>> large;
  std::size_t size = 0;

  void clear() noexcept {
    small.clear();
    large.clear();
    size = 0;
  }
  void add(T* first, std::size_t count) {
    if (count != 0) (count * sizeof(T) < large_bytes ? small : large).emplace_back(first, count);
    size += count;
  }
  void copy_to(T* target) const noexcept { pack<T>(large, pack<T>(small, target)); }
  void copy_from(const T* source) const noexcept { unpack<T>(unpack<T>(source, small), large); }
};

/// Any gradients as runs of floats and doubles that may be overwritten. A tensor that has gaps, is on a device or holds
/// 16-bit floats is copied out, and `write_back` returns it.
template <class IfUsed = void>
class flat_gradients {
 public:
  tensor_runs<float> floats;
  tensor_runs<double> doubles;

  template <class Gradients>
  void assign(Gradients& gradients) {
    floats.clear();
    doubles.clear();
    owners_.clear();
    copy_count_ = 0;
    layout_ = {};
    add(gradients);
  }

  /// Differs between gradients whose numbers do not correspond.
  [[nodiscard]] std::uint32_t layout() const noexcept { return layout_.value(); }

  void write_back() const {
    for (const auto& copy : std::span{copies_}.first(copy_count_)) write_back(copy);
  }

 private:
  struct host_copy {
    state_entry original;
    byte_buffer bytes;
    byte_buffer widened;
  };

  /// The usual kinds are walked here, since naming each tensor would cost more than averaging a small one.
  template <class T>
  void add(T& value) {
    using plain = std::remove_const_t<T>;
    constexpr bool is_usual = !has_state_traits<plain>;
    if constexpr (is_usual && is_plain_array<plain>()) {
      using number = std::ranges::range_value_t<plain>;
      layout_.add((std::ranges::size(value) * 16) + sizeof(number));
      runs_of<number>().add(const_cast<number*>(std::ranges::data(value)), std::ranges::size(value));
    } else if constexpr (is_usual && tensor<plain>) {
      add_tensor(view_of(value), tensor_access::of(value));
    } else if constexpr (is_usual && sequence<plain> && !hana_struct<plain>) {
      layout_.add(std::ranges::size(value));
      for (auto& item : value) add(item);
    } else if constexpr (is_usual && (hana_struct<plain> || tuple_like<plain>)) {
      for_each_member(value, [this]<class Member>(const char* /*name*/, Member&& member) {
        static_assert(std::is_lvalue_reference_v<Member>,
                      "hookline: this accessor returns a copy, which cannot take the mean; return a reference");
        static_assert(!std::is_const_v<std::remove_reference_t<Member>>,
                      "hookline: gradients are overwritten with their mean, so no part of them may be const");
        this->add(member);
      });
    } else {
      add_by_name(value);
    }
  }

  template <class T>
  [[nodiscard]] static consteval bool is_plain_array() {
    if constexpr (contiguous_numbers<T>) {
      return std::floating_point<std::ranges::range_value_t<T>> && !read_only_tensor<T>;
    } else {
      return false;
    }
  }

  template <class T>
  [[nodiscard]] tensor_runs<T>& runs_of() noexcept {
    if constexpr (std::same_as<T, float>) {
      return floats;
    } else {
      return doubles;
    }
  }

  template <class T>
  void add_by_name(const T& value) {
    list_entries(value, entries_);
    for (const auto& entry : entries_) {
      for (const char letter : entry.name) layout_.add(letter);
      if (entry.owner) owners_.push_back(entry.owner);
      add_tensor(entry.view, entry.access);
    }
  }

  void add_tensor(const tensor_view& view, const tensor_access& access) {
    layout_.add(static_cast<int>(view.type)).add(view.rank());
    for (const auto length : view.shape) layout_.add(length);
    if (view.size() == 0) return;
    if (view.type < dtype::f16)
      fail("a gradient is {}, and only floats of 16 bits or more are averaged", describe(view));
    if (!access.can_assign(view)) fail("a {} gradient is read-only, so it cannot take the mean", describe(view));

    const bool is_half = size_of(view.type) == 2;
    const bool by_columns = !view.is_dense() && view.rank() == 2 && view.strides == extents{1, view.shape[0]};
    auto* data = const_cast<void*>(view.data);
    if (is_half || !view.is_on_host() || !(by_columns || view.is_dense())) {
      data = copy_out(view, access);
    } else if (by_columns) {
      layout_.add(-1);
    }
    if (view.type == dtype::f64) return doubles.add(static_cast<double*>(data), view.size());
    floats.add(static_cast<float*>(data), view.size() * (view.type == dtype::c64 ? 2 : 1));
  }

  [[nodiscard]] void* copy_out(const tensor_view& view, const tensor_access& access) {
    auto& copy = copy_count_ < copies_.size() ? copies_[copy_count_] : copies_.emplace_back();
    ++copy_count_;
    copy.original = {.name = "a gradient", .view = view, .access = access};
    copy.bytes.reserve(view.size_bytes());
    copy.original.copy_to({copy.bytes.data(), view.size_bytes()});
    if (size_of(view.type) != 2) return copy.bytes.data();

    copy.widened.reserve(view.size() * sizeof(float));
    auto* wide = reinterpret_cast<float*>(copy.widened.data());
    for (const auto bits : numbers_at<std::uint16_t>(copy.bytes.data(), view.size())) {
      *wide++ = view.type == dtype::f16 ? static_cast<float>(float16{bits}) : static_cast<float>(bfloat16{bits});
    }
    return copy.widened.data();
  }

  static void write_back(const host_copy& copy) {
    const auto& view = copy.original.view;
    if (size_of(view.type) == 2) {
      const auto* wide = reinterpret_cast<const float*>(copy.widened.data());
      for (auto& bits : numbers_at<std::uint16_t>(copy.bytes.data(), view.size())) {
        bits = view.type == dtype::f16 ? narrowed<10>(*wide++) : narrowed<7>(*wide++);
      }
    }
    copy.original.assign_from({copy.bytes.data(), view.size_bytes()});
  }

  fingerprint layout_;
  std::vector<host_copy> copies_;
  std::size_t copy_count_ = 0;
  std::vector<state_entry> entries_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace hookline::detail
