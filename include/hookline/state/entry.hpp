#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/copy.hpp>
#include <hookline/tensor/traits.hpp>
#include <hookline/tensor/view.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace hookline {
namespace detail {

template <class T>
concept copies_to_host =
    requires(const T& value, std::span<std::byte> bytes) { tensor_traits<T>::to_host(value, bytes); };

template <class T>
concept copies_from_host =
    requires(T& value, std::span<const std::byte> bytes) { tensor_traits<T>::from_host(value, bytes); };

template <class T>
concept read_only_tensor = tensor_traits<T>::read_only;

/// The way to and from a tensor that the host cannot address, with its type erased.
struct tensor_access {
  const void* object = nullptr;
  void (*to_host)(const void*, std::span<std::byte>) = nullptr;
  void (*from_host)(void*, std::span<const std::byte>) = nullptr;
  bool read_only = false;

  template <tensor T>
  [[nodiscard]] static tensor_access of(const T& value) {
    tensor_access access{.object = std::addressof(value), .read_only = read_only_tensor<T>};
    if constexpr (copies_to_host<T>) {
      access.to_host = [](const void* from, std::span<std::byte> bytes) {
        tensor_traits<T>::to_host(*static_cast<const T*>(from), bytes);
      };
    }
    if constexpr (copies_from_host<T>) {
      access.from_host = [](void* to, std::span<const std::byte> bytes) {
        tensor_traits<T>::from_host(*static_cast<T*>(to), bytes);
      };
    }
    return access;
  }

  [[nodiscard]] bool can_assign(const tensor_view& view) const noexcept {
    return !read_only && (view.is_on_host() || from_host != nullptr);
  }

  /// Requires can_assign, and as many bytes as the view has.
  void assign(const tensor_view& view, std::span<const std::byte> bytes) const {
    if (view.is_on_host()) {
      copy_elements({view.type, view.shape, bytes.data()}, const_cast<void*>(view.data), view.strides);
    } else {
      from_host(const_cast<void*>(object), bytes);
    }
  }
};

}  // namespace detail

/// Whose an entry's value is, when there are several replicas.
enum class placement : std::uint8_t {
  shared,       ///< All replicas hold the same value.
  per_replica,  ///< Each replica has a value of its own.
};

/// One named tensor of a state, a snapshot or a file. It refers to the original, and is valid for as long as that is
/// neither moved nor resized.
struct state_entry {
  std::string name{};
  tensor_view view{};
  bool may_hold_nan = false;
  hookline::placement placement = hookline::placement::shared;
  detail::tensor_access access{};
  /// Set when the entry refers to a value that was made for it, such as a random engine's text.
  std::shared_ptr<const void> owner{};

  /// Copies the elements out in row-major order, from any device.
  void copy_to(std::span<std::byte> target) const {
    require_size(target.size());
    if (view.is_on_host()) return copy_dense(view, target.data());
    if (access.to_host == nullptr) detail::fail("'{}' is not on the host, and its tensor_traits have no to_host", name);
    access.to_host(access.object, target);
  }

  /// Overwrites the original, which must not be const, with elements in row-major order.
  void assign_from(std::span<const std::byte> source) const {
    require_size(source.size());
    if (!access.can_assign(view)) detail::fail("'{}' cannot be written in place", name);
    access.assign(view, source);
  }

 private:
  void require_size(std::size_t bytes) const {
    if (bytes != view.size_bytes()) detail::fail("'{}' has {} bytes, and was given {}", name, view.size_bytes(), bytes);
  }
};

template <>
struct tensor_traits<state_entry> {
  static tensor_view view(const state_entry& entry) { return entry.view; }
  static void to_host(const state_entry& entry, std::span<std::byte> bytes) { entry.copy_to(bytes); }
  static void from_host(state_entry& entry, std::span<const std::byte> bytes) { entry.assign_from(bytes); }
};

}  // namespace hookline
