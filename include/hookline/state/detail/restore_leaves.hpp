#pragma once

// Restores the kinds of state that are one entry each.

#include <hookline/state/detail/encoding.hpp>
#include <hookline/state/detail/random_text.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/state/reader.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline::detail {

/// The way to give a tensor a saved shape, with its type erased.
struct tensor_resizer {
  /// Returns the new view. It is null for a tensor that keeps its shape.
  tensor_view (*resize)(void*, const tensor_view& like) = nullptr;
  /// If this is null, the tensor can take any shape of its own dtype and rank.
  bool (*can_resize)(const void*, const tensor_view& like) = nullptr;

  template <class T>
  static tensor_view resize_as(void* value, const tensor_view& like) {
    tensor_traits<T>::resize(*static_cast<T*>(value), like);
    return tensor_traits<T>::view(*static_cast<const T*>(value));
  }

  template <class T>
  static bool can_resize_as(const void* value, const tensor_view& like) {
    return tensor_traits<T>::can_resize(*static_cast<const T*>(value), like);
  }
};

/// Checks the entry at the present path against a tensor, and copies it in when committing.
void restore_tensor(const tensor_view& live, const tensor_access& access, tensor_resizer resizer, state_reader& reader);

template <tensor T>
void restore_tensor(T& value, state_reader& reader) {
  tensor_resizer resizer;
  if constexpr (requires(const tensor_view& like) { tensor_traits<T>::resize(value, like); }) {
    resizer.resize = &tensor_resizer::resize_as<T>;
    if constexpr (requires(const tensor_view& like) { tensor_traits<T>::can_resize(std::as_const(value), like); }) {
      resizer.can_resize = &tensor_resizer::can_resize_as<T>;
    }
  }
  restore_tensor(tensor_traits<T>::view(value), tensor_access::of(value), resizer, reader);
}

/// Uses up the entry at the present path, and refuses one that is not text.
[[nodiscard]] std::optional<std::string_view> take_text(state_reader& reader);

void restore_text(std::string& value, state_reader& reader);

/// Gives the saved text to `translate`, and the result to `parse` in the classic locale. It is refused unless all of it
/// is read without an error.
[[nodiscard]] bool parse_saved(function_ref<void(std::istream&)> parse, std::string (*translate)(std::string),
                               state_reader& reader);

void restore_raw(void* engine, std::size_t size, state_reader& reader);

/// Whether the engine that is being restored must then start a stream that it has not given before.
[[nodiscard]] bool starts_new_stream(const state_reader& reader) noexcept;

/// The seed of that stream, from a number that depends on the engine's own seed.
[[nodiscard]] std::uint64_t seed_of_new_stream(std::uint64_t drawn, const state_reader& reader) noexcept;

template <class T>
void restore_random(T& value, state_reader& reader) {
  if (std::is_trivially_copyable_v<T> && reader.is_marked(mark::raw_engines)) {
    return restore_raw(&value, sizeof value, reader);
  }
  T parsed = value;
  if (parse_saved([&](std::istream& in) { in >> parsed; }, from_saved_text<T>, reader) && reader.is_committing())
    value = std::move(parsed);
  if constexpr (requires { value.seed(value()); }) {
    if (starts_new_stream(reader)) value.seed(static_cast<T::result_type>(seed_of_new_stream(value(), reader)));
  }
}

/// The usual engine's code is compiled once.
void restore_random(std::mt19937& value, state_reader& reader);

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/restore_leaves.ipp>
#endif
