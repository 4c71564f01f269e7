#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/detail/erased_tensor.hpp>
#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace hookline {
namespace detail {

class fence;

/// The way to and from a tensor that the host cannot address, with its type erased.
struct tensor_access {
  const void* object = nullptr;
  to_host_function to_host = nullptr;
  from_host_function from_host = nullptr;
  bool read_only = false;

  template <tensor T>
  [[nodiscard]] static tensor_access of(const T& value) {
    return {std::addressof(value), to_host_of<T>, from_host_of<T>, read_only_tensor<T>};
  }

  [[nodiscard]] bool can_assign(const tensor_view& view) const noexcept;

  /// Overwrites the tensor. It requires can_assign, and as many bytes as the view has.
  void assign(const tensor_view& view, std::span<const std::byte> bytes) const;
};

}  // namespace detail

/// Whose an entry's value is, when there are several replicas.
enum class placement : std::uint8_t {
  shared,       ///< All replicas hold the same value.
  per_replica,  ///< Each replica has a value of its own.
  own_copy,     ///< Each replica starts with the chief's value, and may change it. A module's buffers are such.
};

/// One named tensor of a state, a snapshot or a file. It refers to the original, and is valid for as long as that is
/// neither moved nor resized.
struct state_entry {
  std::string name{};
  tensor_view view{};
  /// Where the first element lies on its device, if the tensor's traits say so. The view gives the layout there.
  const void* device_address = nullptr;
  /// Whether a session saves the entry even when it holds a NaN.
  bool may_hold_nan = false;
  hookline::placement placement = hookline::placement::shared;
  /// Whether it is marked as a hyperparameter, whose starting value a checkpoint records.
  bool is_hyperparameter = false;
  /// Whether a restore cannot add it to a state that lacks it.
  bool is_fixed = false;
  /// Whether it is the state of a random engine or of a distribution.
  bool is_random = false;
  /// Whether it may change anywhere in a step, as a module's buffers do, so that `fenced` and `frozen` leave it out.
  bool changes_at_any_time = false;
  /// Not 0 if it is frozen. The number changes whenever hookline gives the member other values.
  std::uint32_t frozen_version = 0;
  detail::tensor_access access{};
  /// Set if it lies on a device, in row-major order with no gaps, and any thread can read it through this.
  device_reader* reader = nullptr;
  /// Set if it is in a fenced member.
  detail::fence* fence = nullptr;
  /// Set when the entry refers to a value that was made for it, such as a random engine's text.
  std::shared_ptr<const void> owner{};

  /// Copies the elements out in row-major order, from any device. It throws unless `target` has the view's size.
  void copy_to(std::span<std::byte> target) const;

  /// Overwrites the original, which must not be const, with elements in row-major order. It throws if the original is
  /// read-only, or unless `source` has the view's size.
  void assign_from(std::span<const std::byte> source) const;

  /// Waits for any save that is still copying the original. `assign_from` calls it.
  void prepare_to_change() const noexcept;

 private:
  void require_size(std::size_t bytes) const;
};

template <>
struct tensor_traits<state_entry> {
  static tensor_view view(const state_entry& entry) { return entry.view; }
  static const void* device_address(const state_entry& entry) { return entry.device_address; }
  static void to_host(const state_entry& entry, std::span<std::byte> bytes) { entry.copy_to(bytes); }
  static void from_host(state_entry& entry, std::span<const std::byte> bytes) { entry.assign_from(bytes); }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/entry.ipp>
#endif
