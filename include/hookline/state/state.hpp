#pragma once

#include <hookline/support/error.hpp>
#include <hookline/support/text.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/tensor/host_tensor.hpp>
#include <hookline/state/marks.hpp>
#include <hookline/state/detail/walk.hpp>

#include <boost/hana/adapt_adt.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>

#include <algorithm>
#include <memory>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

/// A reference to any state, with its type erased. It is a state itself. The default refers to nothing, and is empty.
class state_ref {
 public:
  state_ref() = default;

  template <class State>
    requires(!std::derived_from<std::remove_const_t<State>, state_ref>)
  state_ref(State& target)  // NOLINT(*-explicit-*): it converts as a reference does.
      : target_{std::addressof(target)},
        save_{[](const void* from, state_writer& writer) { writer.write(*static_cast<const State*>(from)); }},
        restore_{
            [](const void* to, state_reader& reader) { reader.read(*static_cast<State*>(const_cast<void*>(to))); }} {}

 private:
  friend state_traits<state_ref>;

  const void* target_ = nullptr;
  void (*save_)(const void*, state_writer&) = [](const void*, state_writer&) {};
  void (*restore_)(const void*, state_reader&) = [](const void*, state_reader&) {};
};

template <>
struct state_traits<state_ref> {
  static void save(const state_ref& ref, state_writer& writer) { ref.save_(ref.target_, writer); }
  static void restore(const state_ref& ref, state_reader& reader) { ref.restore_(ref.target_, reader); }
};

/// The parameter of a function that restores: any state, or a temporary that refers to some, such as std::tie(a, b).
class state_argument : public state_ref {
 public:
  template <class State>
    requires(!std::same_as<std::remove_cvref_t<State>, state_argument>)
  state_argument(State&& target) : state_ref(target) {}  // NOLINT(*-explicit-*, *-forward*)
};

/// A state under a prefix. A dot follows the prefix, unless that is empty or ends in a slash.
struct state_part {
  std::string prefix;
  state_ref state;
  /// An optional part is left as it is when nothing of it was saved, and its containers take the saved size.
  bool optional = false;
};

using state_parts = std::vector<state_part>;

template <>
struct state_traits<state_parts> {
  static void save(const state_parts& parts, state_writer& writer) {
    for (const auto& part : parts) {
      const auto inside = writer.enter(part.prefix);
      part.optional ? writer.write_element(part.state) : writer.write(part.state);
    }
  }

  static void restore(const state_parts& parts, state_reader& reader) {
    for (const auto& part : parts) {
      if (!part.optional) {
        reader.read(part.prefix, part.state);
      } else if (reader.contains(part.prefix)) {
        const state_reader::scope any_size{reader, detail::mark::resizable};
        reader.read(part.prefix, part.state);
      } else {
        reader.findings().absent_parts.push_back(part.prefix);
      }
    }
  }
};

/// A list of entries is a state with those names, whose tensors are restored in place.
template <>
struct state_traits<std::vector<state_entry>> {
  static void save(const std::vector<state_entry>& entries, state_writer& writer) {
    for (const auto& entry : entries) {
      const auto inside = writer.enter(entry.name);
      auto& added = writer.add(entry.view, entry.access);
      added.may_hold_nan |= entry.may_hold_nan;
      if (entry.placement != placement::shared) added.placement = entry.placement;
      added.owner = entry.owner;
    }
  }

  static void restore(const std::vector<state_entry>& entries, state_reader& reader) {
    for (const auto& entry : entries) {
      const auto inside = reader.enter(entry.name);
      if (const auto* saved = reader.take(entry.view))
        detail::restore_in_place(entry.view, entry.access, *saved, reader);
    }
  }
};

/// A host_tensor takes whatever dtype and shape was saved.
template <>
struct state_traits<host_tensor> {
  static void save(const host_tensor& value, state_writer& writer) { writer.add(value.view()); }
  static void restore(host_tensor& value, state_reader& reader) {
    const auto* saved = reader.take(value.view());
    if (saved != nullptr && reader.is_committing()) value = host_tensor::copy_of(*saved);
  }
};

/// Lists the entries into a vector whose memory is reused, for code that walks a state on every step.
template <class State>
void list_entries(const State& source, std::vector<state_entry>& entries, text_map* settings = nullptr) {
  state_writer{entries, settings}.write(source);
}

/// The state's entries: members in the order declared, and a map's by key.
template <class State>
[[nodiscard]] std::vector<state_entry> entries_of(const State& source) {
  std::vector<state_entry> entries;
  list_entries(source, entries);
  return entries;
}

/// What was saved does not fit the state, which is unchanged.
class HOOKLINE_PROCESS_WIDE mismatch_error : public error {
 public:
  using error::error;
};

namespace detail {

/// Each item on a line of its own, up to a screenful.
[[nodiscard]] inline std::string as_lines(const std::vector<std::string>& items) {
  constexpr std::size_t most = 20;
  std::string lines;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) lines += fmt::format("\n  {}", printable(items[i]));
  return items.size() > most ? fmt::format("{}\n  and {} more", lines, items.size() - most) : lines;
}

struct restore_outcome {
  std::vector<std::string> absent_parts;
  std::vector<std::string> unused_reserved;  ///< The library's own entries that no part asked for.
};

/// Restores all or nothing. `source` names the entries' origin in the error.
inline restore_outcome restore_entries(std::span<const state_entry> saved, state_ref target,
                                                         restore_rules rules, std::string_view source) {
  state_reader reader{saved, rules};
  reader.read(target);
  auto found = std::exchange(reader.findings(), {});
  restore_outcome outcome{.absent_parts = std::move(found.absent_parts), .unused_reserved = {}};
  for (const auto& [name, entry, is_taken, is_refused] : reader.index()) {
    if (is_taken || is_placeholder(name, entry->view)) continue;
    if (name.starts_with(reserved_prefix)) {
      outcome.unused_reserved.push_back(entry->name);
    } else {
      found.problems.push_back(fmt::format("{}: expected nothing, found {}", name, describe(entry->view)));
    }
  }
  if (!found.problems.empty()) fail<mismatch_error>("{} does not fit the state:{}", source, as_lines(found.problems));
  reader.begin_commit();
  reader.read(target);
  return outcome;
}

}  // namespace detail
}  // namespace hookline
