#pragma once

#include <hookline/state/marks.hpp>
#include <hookline/state/reader.hpp>
#include <hookline/state/writer.hpp>
#include <hookline/tensor/traits.hpp>

#include <boost/hana/concept/struct.hpp>

#include <chrono>
#include <concepts>
#include <functional>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace hookline {

/// Makes a type a state, or overrides how it is walked. A specialisation has these static functions:
///
///     void save(const T&, state_writer&);
///     void restore(T&, state_reader&);
///     void lerp(T& average, const T& value, double weight);  if it has its own way to update a moving average
template <class T>
struct state_traits {};

namespace detail {

template <class T>
concept has_state_traits = requires(const T& value, state_writer& writer) { state_traits<T>::save(value, writer); };

template <class T>
concept hana_struct = boost::hana::Struct<T>::value;

/// The standard's engines and distributions, whose text is their whole state.
template <class T>
concept random_state = requires(T& value, std::ostream& out, std::istream& in) {
  typename T::result_type;
  value.min();
  out << value;
  in >> value;
};

template <class T>
concept map_key = std::same_as<T, std::string> || std::integral<T> || std::is_enum_v<T>;

template <class T>
concept map_like =
    map_key<typename T::key_type> && requires(T& map, const typename T::key_type& key) { map.try_emplace(key); };

/// A range whose elements can be changed in place, which rules out sets, and maps with other keys.
template <class T>
concept sequence =
    std::ranges::forward_range<T> && std::ranges::sized_range<T> &&
    std::is_lvalue_reference_v<std::ranges::range_reference_t<T>> && !requires { typename T::key_type; } &&
    !has_own_shape<T> && !std::convertible_to<const T&, std::string_view>;

template <class T>
concept tuple_like = requires { std::tuple_size<T>::value; };

/// What a type holds, if it holds one value or none. A pointer with a deleter of its own may stand for an array.
template <class T>
struct held_by {};
template <class T>
struct held_by<std::optional<T>> {
  using type = T;
};
template <class T>
  requires(!std::is_array_v<T>)
struct held_by<std::unique_ptr<T>> {
  using type = std::remove_const_t<T>;
};

template <class T>
concept holds_one = requires { typename held_by<T>::type; };

/// Only its own traits could save the members of a class that is derived from the one pointed to.
template <class T>
concept may_point_to_derived =
    std::is_polymorphic_v<typename T::element_type> && !std::is_final_v<typename T::element_type> &&
    !has_state_traits<typename held_by<T>::type>;

/// An optional or a unique_ptr. The entries of two nested ones could not say which of them is empty.
template <class T>
concept optional_like = holds_one<T> && !holds_one<typename held_by<T>::type> && !may_point_to_derived<T>;

/// A kind that is always exactly one entry.
template <class T>
concept leaf = tensor<T> || std::same_as<T, std::string> || std::is_enum_v<T> || random_state<T>;

}  // namespace detail

/// What can be saved and restored. This looks at the outermost type only: a member that is no state is reported, with
/// its name, by the first call that walks over it.
template <class T, class Plain = std::remove_cvref_t<T>>
concept state =
    detail::has_state_traits<Plain> || detail::leaf<Plain> || detail::hana_struct<Plain> || detail::map_like<Plain> ||
    detail::optional_like<Plain> || detail::sequence<Plain> || detail::tuple_like<Plain> || std::is_empty_v<Plain>;

template <class T>
struct state_traits<std::reference_wrapper<T>> {
  static void save(std::reference_wrapper<T> value, state_writer& writer) { writer.write(value.get()); }
  static void restore(std::reference_wrapper<T> value, state_reader& reader) { reader.read(value.get()); }
};

template <class Count, class Period>
struct state_traits<std::chrono::duration<Count, Period>> {
  using duration = std::chrono::duration<Count, Period>;

  static void save(duration value, state_writer& writer) { writer.write(value.count()); }
  static void restore(duration& value, state_reader& reader) {
    auto count = value.count();
    reader.read(count);
    value = duration{count};
  }
};

template <class T, detail::mark Mark>
struct state_traits<detail::marked<T, Mark>> {
  static void save(const detail::marked<T, Mark>& value, state_writer& writer) {
    const state_writer::scope inside{writer, Mark};
    writer.write(value.get());
  }

  static void restore(detail::marked<T, Mark>& value, state_reader& reader) {
    if (Mark == detail::mark::per_replica && reader.rules().keep_per_replica) return reader.skip();
    const state_reader::scope inside{reader, Mark};
    reader.read(value.get());
  }
};

}  // namespace hookline
