#pragma once

#include <hookline/state/detail/restore_visitor.hpp>
#include <hookline/state/detail/save_visitor.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/state/marks.hpp>
#include <hookline/state/traits.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/tensor/state.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

/// A state that only refers to its values, so that restoring a copy of it restores the original.
template <class T>
concept refers_elsewhere =
    std::ranges::borrowed_range<T> || T::is_reference || !std::same_as<std::unwrap_reference_t<T>, T>;

}  // namespace detail

/// A reference to any state, with its type erased. It is a state itself. The default refers to nothing, and is empty.
class state_ref {
 public:
  state_ref() = default;

  template <class State>
    requires(!std::derived_from<std::remove_const_t<State>, state_ref>)
  state_ref(State& target)  // NOLINT(*-explicit-*): it converts as a reference does.
      : source_{detail::state_source::of(target)}, restore_{&restore_as<State>} {}

 private:
  friend state_traits<state_ref>;

  template <class State>
  static void restore_as(const void* target, state_reader& reader) {
    detail::restore_visitor{reader}.visit(*static_cast<State*>(const_cast<void*>(target)));
  }

  detail::state_source source_;
  void (*restore_)(const void*, state_reader&) = nullptr;
};

template <>
struct state_traits<state_ref> {
  static void save(const state_ref& ref, state_writer& writer);
  static void restore(const state_ref& ref, state_reader& reader);
};

/// The parameter of a function that restores: any state, or a temporary that refers to some, such as std::tie(a, b).
class state_argument : public state_ref {
 public:
  template <class State>
    requires(!std::same_as<std::remove_cvref_t<State>, state_argument>)
  state_argument(State&& target) : state_ref(target) {}  // NOLINT(*-explicit-*, *-forward*)
};

/// A state_ref that also keeps a temporary which refers to its values, such as a span or a `buffer`.
class state_holder : public state_ref {
 public:
  state_holder() = default;

  // NOLINTBEGIN(*-explicit-*, *-forward*): it converts as a state_ref does.
  state_holder(state_ref target) noexcept : state_ref{target} {}

  template <class State>
    requires(!std::derived_from<std::remove_const_t<State>, state_ref>)
  state_holder(State& target) : state_ref{target} {}

  template <detail::refers_elsewhere State>
    requires(!std::is_reference_v<State>)
  state_holder(State&& temporary) : kept_{std::make_shared<State>(std::forward<State>(temporary))} {
    state_ref::operator=(state_ref{*static_cast<State*>(kept_.get())});
  }
  // NOLINTEND(*-explicit-*, *-forward*)

 private:
  std::shared_ptr<void> kept_;
};

template <>
struct state_traits<state_holder> : state_traits<state_ref> {};

/// A state under a prefix. A dot follows the prefix, unless that is empty or ends in a slash.
struct state_part {
  std::string prefix;
  state_holder state;
  /// An optional part is left as it is when nothing of it was saved, and its containers take the saved size.
  bool optional = false;
};

/// Several states that are joined into one, each under its prefix.
using state_parts = std::vector<state_part>;

template <>
struct state_traits<state_parts> {
  static void save(const state_parts& parts, state_writer& writer);
  static void restore(const state_parts& parts, state_reader& reader);
};

/// A list of entries is a state with those names, whose tensors are restored in place.
template <>
struct state_traits<std::vector<state_entry>> {
  static void save(const std::vector<state_entry>& entries, state_writer& writer);
  static void restore(const std::vector<state_entry>& entries, state_reader& reader);
};

/// A host_tensor takes whatever dtype and shape was saved.
template <>
struct state_traits<host_tensor> {
  static void save(const host_tensor& value, state_writer& writer);
  static void restore(host_tensor& value, state_reader& reader);
};

/// What was saved does not fit the state, which is unchanged.
class HOOKLINE_PROCESS_WIDE mismatch_error : public error {
 public:
  using error::error;
};

namespace detail {

void list_source(state_source source, std::vector<state_entry>& entries, text_map* settings = nullptr);
[[nodiscard]] std::vector<state_entry> list_source(state_source source);

/// Puts each item on a line of its own, up to a screenful.
[[nodiscard]] std::string as_lines(const std::vector<std::string>& items);

struct restore_outcome {
  std::vector<std::string> absent_parts;     ///< The optional parts of which nothing was saved.
  std::vector<std::string> unused_reserved;  ///< The library's own entries that no part asked for.
  std::vector<std::string> converted;        ///< A sentence for each entry that was given another type.
};

/// Restores all or nothing. `source` names the entries' origin in the error.
restore_outcome restore_entries(std::span<const state_entry> saved, state_ref target, restore_rules rules,
                                std::string_view source);

}  // namespace detail

/// Lists the entries into a vector whose memory is reused, for code that walks a state on every step. The state's
/// settings are added to `settings`, if that is given.
template <class State>
void list_entries(const State& source, std::vector<state_entry>& entries, text_map* settings = nullptr) {
  detail::list_source(detail::state_source::of(source), entries, settings);
}

/// The state's entries: members in the order declared, and a map's by key.
template <class State>
[[nodiscard]] std::vector<state_entry> entries_of(const State& source) {
  return detail::list_source(detail::state_source::of(source));
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/state.ipp>
#endif
