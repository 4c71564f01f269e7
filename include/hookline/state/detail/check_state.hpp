#pragma once

// Refuses a type that is no state, with the cure for its kind and the name of the member that holds it.

#include <hookline/state/traits.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <type_traits>

namespace hookline::detail {

/// A name as a template argument, which a compiler's note prints as a string.
template <std::size_t Size>
struct member_name {
  char text[Size];
};

/// Traits that were written for the type, and that the library could not call, must not be passed over.
template <class T>
concept has_unusable_traits = !has_state_traits<T> && (requires { &state_traits<T>::save; } ||
                                                       requires { &state_traits<T>::restore; } ||
                                                       (!tensor<T> && requires { &tensor_traits<T>::view; }));

template <class T>
concept usable_state = state<T> && !has_unusable_traits<T>;

/// A failed assertion of this shows the member's name.
template <member_name Member, class T>
inline constexpr bool can_be_saved = usable_state<T>;

/// Each branch is one error, for a type that is not a `usable_state`.
template <class T, member_name Member>
consteval bool refuse_state() {
  if constexpr (has_unusable_traits<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: this type's traits would be ignored; declare `static void save(const T&, state_writer&)`, "
                  "or for a tensor `static tensor_view view(const T&)`");
  } else if constexpr (std::is_pointer_v<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: a raw pointer cannot be saved; hold the value itself, a std::unique_ptr, a std::ref or a "
                  "std::span");
  } else if constexpr (holds_one<T> && may_point_to_derived<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: a pointer to a base class cannot be saved, since it hides the derived members; specialise "
                  "hookline::state_traits for the base");
  } else if constexpr (holds_one<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: an optional or a pointer within another cannot be saved; put a struct between them");
  } else if constexpr (requires { typename T::element_type; } && !has_own_shape<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: a pointer that is shared, or may be to an array, cannot be saved; hold a plain "
                  "std::unique_ptr, a std::ref or a std::span");
  } else if constexpr (has_own_shape<T> && (std::ranges::range<T> || !std::is_aggregate_v<T>)) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: a type with a shape of its own cannot be saved as a flat range; include its adapter, or "
                  "specialise hookline::tensor_traits for it");
  } else if constexpr (requires { typename T::mapped_type; }) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: this map cannot be saved; give it unique keys that are strings, integers or enums");
  } else if constexpr (requires { typename T::key_type; }) {
    static_assert(can_be_saved<Member, T>, "hookline: a set cannot be saved; hold a std::vector or a std::map");
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    static_assert(can_be_saved<Member, T>, "hookline: this text cannot be saved; hold a std::string");
  } else if constexpr (std::is_class_v<T> && std::is_aggregate_v<T>) {
    static_assert(can_be_saved<Member, T>,
                  "hookline: this type cannot be saved, since its members are not listed; declare them with "
                  "BOOST_HANA_DEFINE_STRUCT, or list them with BOOST_HANA_ADAPT_STRUCT");
  } else {
    static_assert(can_be_saved<Member, T>,
                  "hookline: this type cannot be saved; list its members with BOOST_HANA_ADAPT_STRUCT, or specialise "
                  "hookline::state_traits for it");
  }
  return false;
}

template <class T>
consteval bool check_state() {
  if constexpr (usable_state<T>) {
    return true;
  } else {
    return refuse_state<T, member_name<1>{}>();
  }
}

/// Checks the type of a member, whose name is a Hana string, and the types of its elements. A struct within it is
/// checked by its own walk. So is whatever lies deeper than `Levels`, since a container may hold its own type.
template <class Name, class T, int Levels = 4>
consteval bool check_member() {
  if constexpr (!usable_state<T>) {
    constexpr auto name = []<template <char...> class String, char... Letters>(String<Letters...>*) {
      return member_name<sizeof...(Letters) + 1>{{Letters..., '\0'}};
    };
    return refuse_state<T, name(static_cast<Name*>(nullptr))>();
    // NOLINTNEXTLINE(bugprone-branch-clone): the branches that a type does not take look alike.
  } else if constexpr (Levels == 0 || has_state_traits<T> || leaf<T> || hana_struct<T>) {
    return true;
  } else if constexpr (optional_like<T>) {
    return check_member<Name, typename held_by<T>::type, Levels - 1>();
  } else if constexpr (map_like<T>) {
    return check_member<Name, std::remove_const_t<typename T::mapped_type>, Levels - 1>();
  } else if constexpr (sequence<T>) {
    return check_member<Name, std::ranges::range_value_t<T>, Levels - 1>();
  } else {
    return true;
  }
}

}  // namespace hookline::detail
