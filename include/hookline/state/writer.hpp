#pragma once

#include <hookline/state/detail/cursor.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/detail/state_source.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

/// A temporary that is kept on the heap for as long as entries refer to it.
template <class T>
struct kept_value {
  T value;

  static void destroy(const void* kept) { delete static_cast<const kept_value*>(kept); }
};

}  // namespace detail

/// Collects a state's entries. A state_traits::save hands it the members.
class state_writer : public detail::state_cursor {
 public:
  /// Overwrites the list from its start, reusing its memory. The list has the right length once the writer is gone.
  explicit state_writer(std::vector<state_entry>& entries, text_map* settings = nullptr);
  state_writer(const state_writer&) = delete;
  ~state_writer();

  /// Adds any state under a name. An lvalue is borrowed, and must outlive the save. A temporary is kept.
  template <class T>
  void write(std::string_view name, T&& member) {
    const auto inside = enter(name);
    write(std::forward<T>(member));
  }

  /// Adds any state at the present path.
  template <class T>
  void write(T&& value) {
    if constexpr (std::is_lvalue_reference_v<T>) {
      detail::save_value(value, *this);
    } else {
      using holder = detail::kept_value<std::remove_const_t<T>>;
      const auto* kept = new holder{std::forward<T>(value)};
      write_kept(detail::state_source::of(kept->value), kept, &holder::destroy);
    }
  }

  /// Notes a fact that is not restored, and that a resume reports when it has changed.
  void add_setting(const std::string& name, const std::string& value);

  /// Has the keys of each unordered map listed under its path, in the order in which the map holds them.
  void list_orders_in(text_map& orders) noexcept { orders_ = &orders; }
  [[nodiscard]] bool lists_orders() const noexcept { return orders_ != nullptr; }
  void add_to_order(const std::string& key);

  /// Adds one entry at the present path. The result is valid until the next is added.
  state_entry& add(const tensor_view& view, const detail::tensor_access& access = {});

  /// Adds a tensor as one entry at the present path, whatever its state_traits would do.
  template <tensor T>
  void add_tensor(const T& value) {
    auto& entry = add(tensor_traits<T>::view(value), detail::tensor_access::of(value));
    entry.device_address = device_address_of(value);
    if constexpr (requires { tensor_traits<T>::reader(value); }) {
      if (entry.device_address != nullptr && entry.view.is_dense()) entry.reader = tensor_traits<T>::reader(value);
    }
  }

  /// Adds text that stands for the member, which therefore cannot be written through the entry.
  void add_text(std::string text);

  /// Writes a container's element at the present path, or a placeholder if it has no entries.
  template <class T>
  void write_element(const T& element, std::string_view placeholder = detail::empty_element) {
    const auto before = count_;
    detail::save_value(element, *this);
    if (count_ == before) add_placeholder(placeholder);
  }

  /// Adds a state at the present path, and returns its entries, which are valid until the next is added.
  std::span<state_entry> write_and_list(detail::state_source source);

  /// The entries that have been added so far.
  [[nodiscard]] std::span<const state_entry> entries() const noexcept;

 private:
  /// Takes ownership of `kept`, which holds the source, and shares it among the source's entries.
  void write_kept(detail::state_source source, const void* kept, void (*destroy)(const void*));
  void add_placeholder(std::string_view name);

  std::vector<state_entry>& entries_;
  text_map* settings_;
  text_map* orders_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/writer.ipp>
#endif
