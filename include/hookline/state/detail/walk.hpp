#pragma once

// The one walk over a state. It knows the kinds of state and how to descend into them. Saving, restoring, averaging
// and the flattening of gradients are each a visitor.

#include <hookline/state/detail/check_state.hpp>
#include <hookline/state/traits.hpp>

#include <boost/hana/accessors.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/string.hpp>
#include <boost/hana/tuple.hpp>
#include <boost/hana/unpack.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Calls `visit(place, element, twin_element)` for the first `count` elements, given an iterator of each sequence.
template <class Visit, class... Iterator>
void for_each_element(std::size_t count, const Visit& visit, Iterator... at) {
  for (std::size_t place = 0; place < count; ++place) {
    visit(place, *at...);
    (static_cast<void>(++at), ...);
  }
}

/// Calls `visit(key, value, twin_value)` for each item, in the map's own order. The twin must have all of those keys.
template <class Visit, class Map, class... Twin>
void for_each_item(const Visit& visit, Map& map, Twin&... twin) {
  for (auto& item : map) visit(item.first, item.second, twin.at(item.first)...);
}

/// Calls `visit(key, value)` for each item, in an order that depends on the keys alone.
template <class Visit, class Map>
void for_each_item_by_key(const Visit& visit, const Map& map) {
  if constexpr (requires { typename Map::key_compare; }) {
    detail::for_each_item(visit, map);
  } else {
    std::vector<const typename Map::value_type*> items;
    items.reserve(map.size());
    for (const auto& item : map) items.push_back(&item);
    std::sort(items.begin(), items.end(), [](const auto* a, const auto* b) { return a->first < b->first; });
    for (const auto* item : items) visit(item->first, item->second);
  }
}

/// Visits the members of a Hana struct, whose list of names and accessors has the type `Members`.
template <class Members>
struct struct_walk {
  template <class Visitor, class T, class... Twin>
  static void run(Visitor& visitor, T& value, Twin&... twin) {
    const auto visit = [&](const char* name, const auto& access) {
      visitor.on_member(name, access(value), access(twin)...);
    };
    boost::hana::unpack(boost::hana::accessors<std::remove_const_t<T>>(), [&](const auto&... member) {
      (visit(boost::hana::first(member).c_str(), boost::hana::second(member)), ...);
    });
  }
};

/// The usual accessors hold no data, so their types say all, and no code is compiled to build the list.
template <class... Name, class... Access>
  requires((std::is_empty_v<Access> && std::is_default_constructible_v<Access>) && ...)
struct struct_walk<boost::hana::tuple<boost::hana::pair<Name, Access>...>> {
  template <class T>
  static constexpr bool are_states =
      (check_member<Name, std::remove_cvref_t<decltype(Access{}(std::declval<T&>()))>>() && ...);

  template <class Visitor, class T>
  static void run([[maybe_unused]] Visitor& visitor, [[maybe_unused]] T& value) {
    if constexpr (are_states<T>) (visitor.on_member(Name::c_str(), Access{}(value)), ...);
  }

  template <class Visitor, class T, class Twin>
  static void run([[maybe_unused]] Visitor& visitor, [[maybe_unused]] T& value, [[maybe_unused]] Twin& twin) {
    if constexpr (are_states<T>) (visitor.on_member(Name::c_str(), Access{}(value), Access{}(twin)), ...);
  }
};

/// Visits the members of a pair or a tuple, from this place on.
template <std::size_t Place, class Visitor, class T, class... Twin>
void walk_tuple([[maybe_unused]] Visitor& visitor, [[maybe_unused]] T& value, [[maybe_unused]] Twin&... twin) {
  if constexpr (Place < std::tuple_size_v<T>) {
    visitor.on_member(Place, get<Place>(value), get<Place>(twin)...);
    detail::walk_tuple<Place + 1>(visitor, value, twin...);
  }
}

/// Hands a value to the visitor's function for its kind. A type of several kinds counts as the first of them here.
/// A twin is a second value of the same type, which is walked in step, and follows the value in each call.
///
///     on_traits, on_tensor, on_enum, on_text, on_random  get a value that the walk does not look into
///     on_optional, on_map, on_sequence                   get a container, and choose which elements to visit
///     on_member                                          gets a member's name or place, and then the member
///
/// The visitor calls `walk` again for each element and member that it goes into.
template <class Visitor, class T, class... Twin>
void walk([[maybe_unused]] Visitor& visitor, [[maybe_unused]] T& value, [[maybe_unused]] Twin&... twin) {
  using plain = std::remove_const_t<T>;
  if constexpr (!check_state<plain>()) {
    return;
  } else if constexpr (has_state_traits<plain>) {
    visitor.on_traits(value, twin...);
  } else if constexpr (tensor<plain>) {
    visitor.on_tensor(value, twin...);
  } else if constexpr (std::is_enum_v<plain>) {
    visitor.on_enum(value, twin...);
  } else if constexpr (std::same_as<plain, std::string>) {
    visitor.on_text(value, twin...);
  } else if constexpr (optional_like<plain>) {
    visitor.on_optional(value, twin...);
  } else if constexpr (map_like<plain>) {
    visitor.on_map(value, twin...);
  } else if constexpr (hana_struct<plain>) {
    struct_walk<decltype(boost::hana::accessors<plain>())>::run(visitor, value, twin...);
  } else if constexpr (random_state<plain>) {
    visitor.on_random(value, twin...);
  } else if constexpr (sequence<plain>) {
    visitor.on_sequence(value, twin...);
  } else if constexpr (tuple_like<plain>) {
    detail::walk_tuple<0>(visitor, value, twin...);
  }
}

}  // namespace hookline::detail
