#pragma once

// How text and enums become tensors, and a map's keys become names. Saving and restoring must agree on these.

#include <hookline/state/detail/path.hpp>
#include <hookline/state/traits.hpp>

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace hookline::detail {

[[nodiscard]] constexpr tensor_view view_of_text(std::string_view text) {
  return {dtype::u8, {text.size()}, text.data()};
}

template <class Enum>
[[nodiscard]] tensor_view view_of_enum(const Enum& value) {
  return {dtype_of<std::underlying_type_t<Enum>>, {}, &value};
}

/// A map of single entries keeps its keys as they are, dots and all, so that it can hold any file's tensors.
template <map_like Map>
[[nodiscard]] std::string name_of_key(const typename Map::key_type& key) {
  using key_type = Map::key_type;
  if constexpr (std::is_enum_v<key_type>) {
    return std::to_string(+static_cast<std::underlying_type_t<key_type>>(key));
  } else if constexpr (std::integral<key_type>) {
    return std::to_string(+key);
  } else {
    return leaf<typename Map::mapped_type> ? key : escape_key(key);
  }
}

/// The key that has this name, if any has.
template <map_like Map>
[[nodiscard]] std::optional<typename Map::key_type> key_of_name(std::string_view name) {
  typename Map::key_type key{};
  if constexpr (std::same_as<decltype(key), std::string>) {
    key = leaf<typename Map::mapped_type> ? std::string{name} : unescape_key(name);
  } else {
    key = static_cast<decltype(key)>(integer_key(name));
  }
  return name_of_key<Map>(key) == name ? std::optional{key} : std::nullopt;
}

}  // namespace hookline::detail
