#pragma once

// How each kind of state is saved and restored.

#include <fmt/format.h>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/sort.hpp>
#include <hookline/state/traits.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/unpack.hpp>

#include <algorithm>
#include <cstddef>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace hookline::detail {

template <class T>
consteval bool check_state() {
  static_assert(
      state<T>,
      "hookline: this type cannot be saved; state is any nesting of structs declared with "
      "BOOST_HANA_DEFINE_STRUCT or BOOST_HANA_ADAPT_STRUCT, numbers, enums, strings, sequences, tensors, maps "
      "with string or integer keys, optionals, pairs, tuples, std::ref, standard random engines and "
      "distributions, and types with a hookline::state_traits");
  return state<T>;
}

/// Calls `visit(name, member)` for each member of a Hana struct, a pair or a tuple.
template <class T>
void for_each_member(T& value, auto visit) {
  using plain = std::remove_const_t<T>;
  if constexpr (hana_struct<plain>) {
    boost::hana::unpack(boost::hana::accessors<plain>(), [&](auto... member) {
      (visit(boost::hana::first(member).c_str(), boost::hana::second(member)(value)), ...);
    });
  } else if constexpr (tuple_like<plain>) {
    [&]<std::size_t... Place>(std::index_sequence<Place...>) {
      (visit(fmt::format_int{Place}.c_str(), get<Place>(value)), ...);
    }(std::make_index_sequence<std::tuple_size_v<plain>>{});
  }
}

[[nodiscard]] inline tensor_view view_of_text(std::string_view text) { return {dtype::u8, {text.size()}, text.data()}; }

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

template <map_like Map>
[[nodiscard]] std::optional<typename Map::key_type> key_of_name(std::string_view name) {
  typename Map::key_type key{};
  if constexpr (std::same_as<decltype(key), std::string>) {
    key = leaf<typename Map::mapped_type> ? std::string{name} : unescape_key(name);
  } else if (name.starts_with('-')) {
    key = static_cast<decltype(key)>(parse_number<std::int64_t>(name).value_or(0));
  } else {
    key = static_cast<decltype(key)>(parse_number<std::uint64_t>(name).value_or(0));
  }
  return name_of_key<Map>(key) == name ? std::optional{key} : std::nullopt;
}

template <map_like Map>
void save_map(const Map& map, state_writer& writer) {
  std::vector<const typename Map::value_type*> items;
  items.reserve(map.size());
  for (const auto& item : map) items.push_back(&item);
  if constexpr (!requires { typename Map::key_compare; }) {
    sort_by(items, [](const auto* item) -> const auto& { return item->first; });
  }
  for (const auto* item : items) {
    const auto inside = writer.enter(name_of_key<Map>(item->first));
    writer.write_element(item->second);
  }
}

template <class T>
void save_value(const T& value, state_writer& writer) {
  if constexpr (!check_state<T>()) {
    return;
  } else if constexpr (has_state_traits<T>) {
    state_traits<T>::save(value, writer);
  } else if constexpr (tensor<T>) {
    writer.add(view_of(value), tensor_access::of(value));
  } else if constexpr (std::is_enum_v<T>) {
    writer.add(view_of_enum(value));
  } else if constexpr (std::same_as<T, std::string>) {
    writer.add(view_of_text(value));
  } else if constexpr (random_state<T> && !hana_struct<T>) {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << value;
    writer.add_text(std::move(text).str());
  } else if constexpr (optional_like<T>) {
    if (value) writer.write_element(*value, empty_value);
  } else if constexpr (map_like<T>) {
    save_map(value, writer);
  } else if constexpr (sequence<T> && !hana_struct<T>) {
    std::size_t place = 0;
    for (const auto& item : value) {
      const auto inside = writer.enter(fmt::format_int{place++}.c_str());
      writer.write_element(item);
    }
  } else {
    for_each_member(value, [&]<class Member>(const char* name, Member&& member) {
      writer.write(name, std::forward<Member>(member));
    });
  }
}

/// Checks the saved entry against a tensor that keeps its shape, and copies it in when committing.
inline void restore_in_place(const tensor_view& live, const tensor_access& access,
                                               const tensor_view& saved, state_reader& reader) {
  if (live.type != saved.type || live.shape != saved.shape) return reader.refuse(live, saved);
  if (!access.can_assign(live)) return reader.refuse("it is read-only, or its tensor_traits lack from_host");
  if (reader.is_checking()) return;
  constexpr std::size_t chunk = 1 << 20;
  const auto bytes = saved.bytes();
  if (bytes.size() < chunk || !live.is_on_host() || !live.is_dense()) return access.assign(live, bytes);
  in_parallel((bytes.size() + chunk - 1) / chunk, [&](std::size_t i) {
    auto* target = static_cast<std::byte*>(const_cast<void*>(live.data)) + (i * chunk);
    copy_past_cache(bytes.subspan(i * chunk, std::min(chunk, bytes.size() - (i * chunk))), target);
  });
}

template <tensor T>
[[nodiscard]] bool can_resize(const T& value, const tensor_view& live, const tensor_view& like) {
  if constexpr (requires { tensor_traits<T>::can_resize(value, like); }) {
    return tensor_traits<T>::can_resize(value, like);
  } else {
    return live.type == like.type && live.rank() == like.rank();
  }
}

template <tensor T>
void restore_tensor(T& value, state_reader& reader) {
  auto live = view_of(value);
  const auto* saved = reader.take(live);
  if (saved == nullptr) return;
  if constexpr (requires { tensor_traits<T>::resize(value, *saved); }) {
    const bool differs = live.shape != saved->shape || live.type != saved->type;
    if (differs && (reader.resizes() || live.size() == 0) && can_resize(value, live, *saved)) {
      if (reader.is_checking()) return;
      tensor_traits<T>::resize(value, *saved);
      live = view_of(value);
    }
  }
  restore_in_place(live, tensor_access::of(value), *saved, reader);
}

[[nodiscard]] inline std::optional<std::string_view> take_text(state_reader& reader) {
  const auto* saved = reader.take(view_of_text({}));
  if (saved == nullptr) return std::nullopt;
  if (saved->type == dtype::u8 && saved->rank() == 1) {
    return std::string_view{static_cast<const char*>(saved->data), saved->size()};
  }
  reader.refuse(fmt::format("expected text, found {}", describe(*saved)));
  return std::nullopt;
}

template <random_state T>
void restore_random(T& value, state_reader& reader) {
  const auto text = take_text(reader);
  if (!text) return;
  std::istringstream in{std::string{*text}};
  in.imbue(std::locale::classic());
  T parsed = value;
  try {
    in >> parsed;
  } catch (const std::exception&) {  // A distribution reserves room for as many weights as the text claims.
    in.setstate(std::ios::failbit);
  }
  if (std::string rest; !in || in >> rest) return reader.refuse("found the text of another engine or distribution");
  if (reader.is_committing()) value = std::move(parsed);
}

/// Restores an element that its container does not have yet. `make` adds it. The checking pass tries a stand-in.
template <class Element>
void restore_new(state_reader& reader, auto make) {
  const state_reader::scope fresh{reader, mark::resizable};
  if constexpr (!std::is_default_constructible_v<Element>) {
    reader.skip();
    reader.refuse("it has no default constructor, so it must exist before the restore");
  } else if (reader.is_checking()) {
    reader.read(*std::make_unique<Element>());
  } else {
    reader.read(make(Element()));
  }
}

template <optional_like T>
void restore_optional(T& value, state_reader& reader) {
  if (!reader.has_value()) {
    if (reader.is_committing() && !reader.is_partial()) value.reset();
  } else if (value) {
    reader.read(*value);
  } else {
    restore_new<typename T::value_type>(
        reader, [&](auto&& fresh) -> auto& { return value.emplace(std::forward<decltype(fresh)>(fresh)); });
  }
}

template <map_like Map>
void restore_map(Map& map, state_reader& reader) {
  const auto names = reader.list(!leaf<typename Map::mapped_type>);
  for (auto item = map.begin(); item != map.end();) {
    const auto name = name_of_key<Map>(item->first);
    const bool stays = reader.is_partial() || std::binary_search(names.begin(), names.end(), name);
    if (stays) reader.read(name, item->second);
    item = stays || reader.is_checking() ? std::next(item) : map.erase(item);
  }
  for (const auto& name : names) {
    const auto key = key_of_name<Map>(name);
    if (!key || map.contains(*key)) continue;
    const auto inside = reader.enter(name);
    restore_new<typename Map::mapped_type>(reader, [&](auto&& fresh) -> auto& {
      return map.try_emplace(*key, std::forward<decltype(fresh)>(fresh)).first->second;
    });
  }
}

template <sequence T>
void restore_sequence(T& items, state_reader& reader) {
  using item_type = std::ranges::range_value_t<T>;
  constexpr bool can_change_size = requires(item_type item) {
    items.push_back(std::move(item));
    items.pop_back();
  };
  auto count = static_cast<std::size_t>(std::ranges::size(items));
  if (can_change_size && (count == 0 || reader.resizes())) {
    count = std::max(reader.list(true).size(), reader.is_partial() ? count : 0);
  } else if (!reader.is_partial()) {
    if (const auto saved = reader.list(true).size(); saved != count) {
      reader.skip();
      return reader.refuse(fmt::format("expected {} elements, found {}", count, saved));
    }
  }
  std::size_t place = 0;
  for (auto item = std::ranges::begin(items); item != std::ranges::end(items) && place < count; ++item) {
    reader.read(fmt::format_int{place++}.c_str(), *item);
  }
  if constexpr (can_change_size) {
    while (reader.is_committing() && items.size() > count) items.pop_back();
    while (place < count) {
      const auto inside = reader.enter(fmt::format_int{place++}.c_str());
      restore_new<item_type>(reader, [&](auto&& fresh) -> auto& {
        items.push_back(std::forward<decltype(fresh)>(fresh));
        return items.back();
      });
    }
  }
}

template <class T>
void restore_value(T& value, state_reader& reader) {
  if constexpr (!check_state<std::remove_const_t<T>>()) {
    return;
  } else if constexpr (std::is_const_v<T> &&
                       !requires { state_traits<std::remove_const_t<T>>::restore(value, reader); }) {
    reader.skip();
    reader.refuse("it is const");
  } else if constexpr (has_state_traits<std::remove_const_t<T>>) {
    state_traits<std::remove_const_t<T>>::restore(value, reader);
  } else if constexpr (tensor<T>) {
    restore_tensor(value, reader);
  } else if constexpr (std::is_enum_v<T>) {
    const auto live = view_of_enum(value);
    if (const auto* saved = reader.take(live)) restore_in_place(live, {}, *saved, reader);
  } else if constexpr (std::same_as<T, std::string>) {
    if (const auto text = take_text(reader); text && reader.is_committing()) value = *text;
  } else if constexpr (random_state<T> && !hana_struct<T>) {
    restore_random(value, reader);
  } else if constexpr (optional_like<T>) {
    restore_optional(value, reader);
  } else if constexpr (map_like<T>) {
    restore_map(value, reader);
  } else if constexpr (sequence<T> && !hana_struct<T>) {
    restore_sequence(value, reader);
  } else {
    for_each_member(value, [&]<class Member>(const char* name, Member&& member) {
      static_assert(std::is_lvalue_reference_v<Member> || !leaf<std::remove_cvref_t<Member>>,
                    "hookline: this accessor returns a copy, which cannot be restored; return a reference");
      reader.read(name, member);
    });
  }
}

}  // namespace hookline::detail
