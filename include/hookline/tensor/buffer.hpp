#pragma once

#include <hookline/support/error.hpp>
#include <hookline/tensor/traits.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>

namespace hookline {
namespace detail {

/// A pointer to T as C code holds one, which may be a `void*`.
template <class Pointer, class T>
concept pointer_for =
    std::same_as<std::remove_cvref_t<Pointer>, T*> || std::same_as<std::remove_cvref_t<Pointer>, void*>;

template <class T>
concept length = std::integral<std::remove_cvref_t<T>>;

/// A variable by reference, or a copy of a temporary.
template <class T>
struct followed {
  T value;
};

template <detail::length Length>
[[nodiscard]] std::size_t checked_length(Length length) {
  if (std::cmp_less(length, 0)) fail("a buffer's length is {}", length);
  return static_cast<std::size_t>(length);
}

}  // namespace detail

/// An array that other code owns, as a tensor. It follows the variables that it is given, so they must outlive it, and
/// their owner may allocate or move the array at any time. While the pointer is null, the tensor has no elements.
/// `Span` says where it lies, as the CUDA adapter's `cuda_buffer` does.
template <element T, class Span = std::span<T>>
class buffer {
 public:
  /// It refers to its elements, so a list of parts may keep a temporary one.
  static constexpr bool is_reference = true;

  /// For an array that exists already. It throws if the pointer is null, unless the length is 0.
  template <detail::pointer_for<T> Pointer, detail::length Length>
  buffer(Pointer&& first, Length&& length) : find_{finder<Pointer, Length>({first}, {length})} {
    if (first == nullptr && length != 0) {
      detail::fail(
          "a buffer of {} elements has a null pointer; if it is allocated later, give the functions that "
          "allocate and free it, as in hl::buffer{{pointer, length, malloc, free}}",
          length);
    }
  }

  /// For an array that its owner allocates when it finds the pointer null. A restore gives the array the saved size
  /// with these functions, of which the first takes a count of bytes. It also sets a length that is a variable.
  template <detail::pointer_for<T> Pointer, detail::length Length>
    requires(!std::is_const_v<Pointer>)
  buffer(Pointer& first, Length&& length, std::function<void*(std::size_t)> allocate,
         std::function<void(void*)> release)
      : find_{finder<Pointer&, Length>({first}, {length})} {
    constexpr bool is_variable =
        std::is_lvalue_reference_v<Length> && !std::is_const_v<std::remove_reference_t<Length>>;
    const auto at_start = length;
    const detail::followed<Length> size{length};
    fits_ = [&first, size](std::size_t count) {
      const bool may_change = is_variable && (first != nullptr || size.value == 0);
      return count == 0 || std::cmp_equal(count, size.value) || may_change;
    };
    resize_ = [=, &first](std::size_t count) {
      if (first != nullptr) release(std::exchange(first, nullptr));
      if (count != 0) first = static_cast<Pointer>(allocate(count * sizeof(T)));
      if (count != 0 && first == nullptr) detail::fail("cannot allocate a buffer of {} bytes", count * sizeof(T));
      if constexpr (is_variable) size.value = count == 0 ? at_start : static_cast<decltype(at_start)>(count);
    };
  }

  /// For an array that only its owner's functions can reach. `find` returns the elements, or none while there are
  /// none. `resize` has the owner allocate so many, or let go of them if that is 0.
  buffer(std::function<Span()> find, std::function<void(std::size_t)> resize)
      : find_{std::move(find)}, resize_{std::move(resize)}, fits_{[](std::size_t /*count*/) { return true; }} {}

  /// The elements as they are now.
  [[nodiscard]] Span span() const { return find_(); }

 private:
  friend tensor_traits<buffer>;

  template <class Pointer, class Length>
  static auto finder(detail::followed<Pointer> first, detail::followed<Length> length) {
    return [first, length] {
      return Span{static_cast<T*>(first.value), first.value != nullptr ? detail::checked_length(length.value) : 0};
    };
  }

  std::function<Span()> find_;
  std::function<void(std::size_t)> resize_;
  std::function<bool(std::size_t)> fits_;
};

template <element T, detail::length Length, class... Functions>
buffer(T* const&, Length&&, Functions&&...) -> buffer<T>;

template <element T, class Span>
struct tensor_traits<buffer<T, Span>> {
  using array = buffer<T, Span>;
  using of_span = tensor_traits<Span>;

  static constexpr bool is_on_device = requires { &of_span::reader; };

  static tensor_view view(const array& values) { return of_span::view(values.span()); }

  static bool can_resize(const array& values, const tensor_view& like) {
    return like.type == dtype_of<T> && like.rank() == 1 && values.fits_ && values.fits_(like.size());
  }

  static void resize(array& values, const tensor_view& like) { values.resize_(like.size()); }

  static const void* device_address(const array& values) { return device_address_of(values.span()); }

  static device_reader* reader(const array& values)
    requires is_on_device
  {
    return of_span::reader(values.span());
  }

  static void to_host(const array& values, std::span<std::byte> bytes)
    requires is_on_device
  {
    of_span::to_host(values.span(), bytes);
  }

  static void from_host(array& values, std::span<const std::byte> bytes)
    requires is_on_device
  {
    auto elements = values.span();
    of_span::from_host(elements, bytes);
  }
};

}  // namespace hookline
