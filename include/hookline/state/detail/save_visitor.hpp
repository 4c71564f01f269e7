#pragma once

#include <hookline/state/detail/encoding.hpp>
#include <hookline/state/detail/random_text.hpp>
#include <hookline/state/detail/walk.hpp>
#include <hookline/state/writer.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstddef>
#include <iterator>
#include <ostream>
#include <random>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline::detail {

/// Adds what `print` writes of a random engine in the classic locale, as `translate` turns it.
void save_printed(function_ref<void(std::ostream&)> print, std::string (*translate)(std::string), state_writer& writer);

/// Adds an engine's memory, as this replica's own.
void save_raw(const void* engine, std::size_t size, state_writer& writer);

template <class T>
void save_random(const T& value, state_writer& writer) {
  if (std::is_trivially_copyable_v<T> && writer.is_marked(mark::raw_engines))
    return save_raw(&value, sizeof value, writer);
  save_printed([&](std::ostream& out) { out << value; }, to_saved_text<T>, writer);
}

/// The usual engine's code is compiled once.
void save_random(const std::mt19937& value, state_writer& writer);

/// Adds a state's entries to a writer.
struct save_visitor {
  state_writer& writer;

  template <class T>
  void on_traits(const T& value) {
    state_traits<T>::save(value, writer);
  }

  void on_tensor(const auto& value) { writer.add_tensor(value); }
  void on_enum(const auto& value) { writer.add(detail::view_of_enum(value)); }
  void on_text(const std::string& value);
  void on_random(const auto& value) { detail::save_random(value, writer); }

  void on_optional(const auto& value) {
    if (value) save_element(*value, empty_value);
  }

  template <class Map>
  void on_map(const Map& map) {
    const auto save = [&](const auto& key, const auto& value) {
      const auto inside = writer.enter(name_of_key<Map>(key));
      this->save_element(value);
    };
    detail::for_each_item_by_key(save, map);
    if constexpr (!requires { typename Map::key_compare; }) {
      if (!writer.lists_orders()) return;
      for (const auto& item : map) writer.add_to_order(name_of_key<Map>(item.first));
    }
  }

  void on_sequence(const auto& items) {
    const auto save = [&](std::size_t place, const auto& element) {
      const auto inside = writer.enter(place);
      this->save_element(element);
    };
    detail::for_each_element(std::ranges::size(items), save, std::ranges::begin(items));
  }

  /// A restore cannot make an element that has no default constructor.
  template <class Element>
  void save_element(const Element& element, std::string_view placeholder = empty_element) {
    if constexpr (std::is_default_constructible_v<Element>) {
      writer.write_element(element, placeholder);
    } else {
      const state_writer::scope inside{writer, mark::fixed};
      writer.write_element(element, placeholder);
    }
  }

  template <class Member>
  void on_member(auto name, Member&& member) {
    const auto inside = writer.enter(name);
    if constexpr (std::is_lvalue_reference_v<Member>) {
      detail::walk(*this, static_cast<const std::remove_reference_t<Member>&>(member));
    } else {
      writer.write(std::forward<Member>(member));
    }
  }
};

template <class T>
void save_value(const T& value, state_writer& writer) {
  save_visitor visitor{writer};
  detail::walk(visitor, value);
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/save_visitor.ipp>
#endif
