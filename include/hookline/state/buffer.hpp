#pragma once

#include <hookline/state/state.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/traits.hpp>

#include <concepts>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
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
  static_assert(!std::is_const_v<T>, "hookline: a restore writes to a buffer, so its elements cannot be const");

 public:
  /// It refers to its elements, so a list of parts may keep a temporary one.
  static constexpr bool is_reference = true;

  /// For an array that always exists. Saving or restoring it while the pointer is null is an error.
  template <detail::pointer_for<T> Pointer, detail::length Length>
  buffer(Pointer&& first, Length&& length)
      : find_{finder<Pointer, Length>({first}, {length})}, length_{reader_of<Length>({length})} {}

  /// For an array that its owner allocates when it finds the pointer null. A restore gives the array the saved size
  /// with these functions, of which the first takes a count of bytes. It also sets a length that is a variable.
  template <detail::pointer_for<T> Pointer, detail::length Length>
    requires(!std::is_const_v<Pointer>)
  buffer(Pointer& first, Length&& length, std::function<void*(std::size_t)> allocate,
         std::function<void(void*)> release)
      : find_{finder<Pointer&, Length>({first}, {length})}, length_{reader_of<Length>({length})} {
    constexpr bool is_variable =
        std::is_lvalue_reference_v<Length> && !std::is_const_v<std::remove_reference_t<Length>>;
    using length_type = std::remove_cvref_t<Length>;
    length_type* variable = nullptr;
    if constexpr (is_variable) variable = &length;
    sets_length_ = is_variable;
    resize_ = [&first, variable, at_start = length_(), allocate = std::move(allocate),
               release = std::move(release)](std::size_t count) {
      if (first != nullptr) release(std::exchange(first, nullptr));
      if (count != 0) first = static_cast<Pointer>(allocate(count * sizeof(T)));
      if (count != 0 && first == nullptr) detail::fail("cannot allocate a buffer of {} bytes", count * sizeof(T));
      if (variable != nullptr) *variable = static_cast<length_type>(count == 0 ? at_start : count);
    };
  }

  /// For an array that only its owner's functions can reach. `find` returns the elements, or none while there are
  /// none. `resize` has the owner allocate so many, or let go of them if that is 0.
  buffer(std::function<Span()> find, std::function<void(std::size_t)> resize)
      : find_{std::move(find)},
        length_{[] { return std::size_t{0}; }},
        resize_{std::move(resize)},
        sets_length_{true} {}

  /// The elements as they are now.
  [[nodiscard]] Span span() const { return find_(); }

 private:
  friend tensor_traits<buffer>;
  friend state_traits<buffer>;

  template <class Pointer, class Length>
  static auto finder(detail::followed<Pointer> first, detail::followed<Length> length) {
    return [first, length] {
      return Span{static_cast<T*>(first.value), first.value != nullptr ? detail::checked_length(length.value) : 0};
    };
  }

  template <class Length>
  static auto reader_of(detail::followed<Length> length) {
    return [length] { return detail::checked_length(length.value); };
  }

  /// The length that the owner will allocate, if it has yet to, and otherwise 0.
  [[nodiscard]] std::size_t unallocated() const { return span().size() == 0 ? length_() : 0; }

  /// Only training changes a length, so an array that has yet to be allocated must have the one that is planned.
  [[nodiscard]] bool can_hold(std::size_t count) const {
    return resize_ && (count == 0 || count == length_() || (sets_length_ && unallocated() == 0));
  }

  std::function<Span()> find_;
  std::function<std::size_t()> length_;
  std::function<void(std::size_t)> resize_;
  bool sets_length_ = false;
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
    return like.type == dtype_of<T> && like.rank() == 1 && values.can_hold(like.size());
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

template <element T, class Span>
struct state_traits<buffer<T, Span>> {
  static void save(const buffer<T, Span>& values, state_writer& writer) {
    require_pointer(values, writer.path());
    writer.add_tensor(values);
  }

  static void restore(buffer<T, Span>& values, state_reader& reader) {
    require_pointer(values, reader.path());
    const tensor_view planned{dtype_of<T>, {values.unallocated()}, nullptr};
    const auto* saved = planned.size() != 0 && reader.has_value() ? reader.take(planned) : nullptr;
    if (saved != nullptr && !values.can_hold(saved->size())) return reader.refuse(planned, *saved);
    detail::restore_tensor(values, reader);
  }

 private:
  static void require_pointer(const buffer<T, Span>& values, const std::string& name) {
    if (values.resize_ || values.unallocated() == 0) return;
    detail::fail(
        "the buffer '{}' has a null pointer; if its owner allocates it later, give the functions for that, as in "
        "hl::buffer{{pointer, length, malloc, free}}",
        name);
  }
};

}  // namespace hookline
