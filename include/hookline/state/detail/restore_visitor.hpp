#pragma once

#include <hookline/state/detail/encoding.hpp>
#include <hookline/state/detail/restore_leaves.hpp>
#include <hookline/state/detail/walk.hpp>
#include <hookline/state/reader.hpp>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Refuses the member at the present path, and passes over all that was saved of it.
void refuse_whole(const char* reason, state_reader& reader);

/// The length that a sequence is to have. There is none if the saved length is refused.
[[nodiscard]] std::optional<std::size_t> restored_length(std::size_t length, bool can_change, state_reader& reader);

/// Whether a map keeps this item: it is among the sorted names that were saved, or the restore is partial.
[[nodiscard]] bool keeps_item(std::string_view name, const std::vector<std::string_view>& saved,
                              const state_reader& reader);

/// Checks a state against a reader's entries, or restores it from them, as the pass demands.
struct restore_visitor {
  state_reader& reader;

  /// A const value can be restored only by state_traits that accept one.
  template <class T>
  void visit(T& value) {
    if constexpr (std::is_const_v<T> && !requires { state_traits<std::remove_const_t<T>>::restore(value, reader); }) {
      if constexpr (check_state<std::remove_const_t<T>>()) refuse_whole("it is const", reader);
    } else {
      detail::walk(*this, value);
    }
  }

  template <class T>
  void on_traits(T& value) {
    state_traits<std::remove_const_t<T>>::restore(value, reader);
  }

  void on_tensor(auto& value) { detail::restore_tensor(value, reader); }
  void on_enum(auto& value) { restore_tensor(detail::view_of_enum(value), {}, {}, reader); }
  void on_text(std::string& value) { restore_text(value, reader); }
  void on_random(auto& value) { detail::restore_random(value, reader); }

  template <class T>
  void on_optional(std::optional<T>& value) {
    if (!reader.has_value() && !(value && reader.keeps_names())) {
      if (reader.is_committing() && !reader.is_partial()) value.reset();
    } else if (value) {
      visit(*value);
    } else {
      restore_new<T>([&](auto& fresh) -> auto& { return value.emplace(std::move(fresh)); });
    }
  }

  /// A program seldom expects a pointer to turn null, so one that is set is reset only where sizes may change too.
  template <class T>
  void on_optional(std::unique_ptr<T>& pointer) {
    if (!reader.has_value() && (!pointer || reader.resizes())) {
      if (reader.is_committing() && !reader.is_partial()) pointer.reset();
    } else if (pointer) {
      visit(*pointer);
    } else if constexpr (std::is_default_constructible_v<T> && (!std::is_polymorphic_v<T> || std::is_final_v<T>)) {
      const state_reader::scope any_size{reader, mark::resizable};
      auto fresh = std::make_unique<std::remove_const_t<T>>();
      visit(*fresh);
      if (reader.is_committing()) pointer = std::move(fresh);
    } else {
      refuse_whole("a restore cannot make what it points to, so that must exist before", reader);
    }
  }

  template <class Map>
  void on_map(Map& map) {
    using mapped_type = Map::mapped_type;
    const auto names = reader.list(!leaf<mapped_type>);
    const bool keeps_keys = !map.empty() && reader.keeps_names();
    bool has_stale_items = false;
    const auto restore = [&](const auto& key, auto& value) {
      if (const auto name = name_of_key<Map>(key); keeps_keys || keeps_item(name, names, reader))
        return reader.read(name, value);
      has_stale_items = true;
    };
    detail::for_each_item(restore, map);
    if (keeps_keys) return;
    if (has_stale_items && reader.is_committing()) {
      for (auto item = map.begin(); item != map.end();) {
        item = keeps_item(name_of_key<Map>(item->first), names, reader) ? std::next(item) : map.erase(item);
      }
    }
    for (const auto name : names) {
      const auto key = key_of_name<Map>(name);
      if (!key || map.contains(*key)) continue;
      const auto inside = reader.enter(name);
      restore_new<mapped_type>(
          [&](auto& fresh) -> auto& { return map.try_emplace(*key, std::move(fresh)).first->second; });
    }
  }

  template <class T>
  void on_sequence(T& items) {
    using item_type = std::ranges::range_value_t<T>;
    constexpr bool can_change_length = requires(item_type item) {
      items.push_back(std::move(item));
      items.pop_back();
    };
    const auto present = static_cast<std::size_t>(std::ranges::size(items));
    const auto length = restored_length(present, can_change_length, reader);
    if (!length) return;
    const auto restore = [&](std::size_t place, auto& element) { this->on_member(place, element); };
    detail::for_each_element(std::min(present, *length), restore, std::ranges::begin(items));
    if constexpr (can_change_length) {
      while (reader.is_committing() && items.size() > *length) items.pop_back();
      for (auto place = present; place < *length; ++place) {
        const auto inside = reader.enter(place);
        restore_new<item_type>([&](auto& fresh) -> auto& {
          items.push_back(std::move(fresh));
          return items.back();
        });
      }
    }
  }

  template <class Member>
  void on_member(auto name, Member&& member) {
    static_assert(std::is_lvalue_reference_v<Member> || !leaf<std::remove_cvref_t<Member>>,
                  "hookline: this accessor returns a copy, which cannot be restored; return a reference");
    const auto inside = reader.enter(name);
    visit(member);
  }

  /// Restores an element that its container does not have yet. `insert` moves a new one in, and returns it. The
  /// checking pass tries the new one where it is.
  template <class Element>
  void restore_new([[maybe_unused]] const auto& insert) {
    if constexpr (std::is_default_constructible_v<Element>) {
      const state_reader::scope any_size{reader, mark::resizable};
      auto fresh = Element();
      visit(reader.is_checking() ? fresh : insert(fresh));
    } else {
      refuse_whole("it has no default constructor, so it must exist before the restore", reader);
    }
  }
};

template <class T>
void restore_value(T& value, state_reader& reader) {
  restore_visitor{reader}.visit(value);
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/detail/impl/restore_visitor.ipp>
#endif
