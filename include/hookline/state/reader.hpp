#pragma once

#include <hookline/state/detail/cursor.hpp>
#include <hookline/state/detail/entry_index.hpp>
#include <hookline/state/detail/path.hpp>
#include <hookline/state/entry.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/error.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

class state_reader;

namespace detail {

template <class T>
void restore_value(T& value, state_reader& reader);

/// How the names and shapes that this launch started with differ from those of the launch that saved.
struct start_differences {
  std::vector<std::string> renamed;   ///< In only one of the two, sorted.
  std::vector<std::string> reshaped;  ///< In both, with another dtype or shape, sorted.
};

/// Which saved floats a restore converts to the state's type, and how. A program that never converts has none of it.
struct conversions {
  bool (*allows)(dtype from, dtype to);
  std::optional<std::size_t> (*first_overflow)(std::span<const std::byte> source, dtype from, dtype to);
  void (*convert)(std::span<const std::byte> source, dtype from, dtype to, std::byte* target);
};

/// Is given saved bytes, on any thread, once they have been read, and may free the memory that caches them.
using release_function = function_ref<void(std::span<const std::byte>)>;

/// How a restore treats a state that differs from what was saved.
struct restore_rules {
  bool resize = false;            ///< Every container takes the saved size.
  bool partial = false;           ///< What was not saved stays as it is.
  bool keep_per_replica = false;  ///< Members marked per_replica stay as they are.
  /// Null if nothing is known of that launch. Where the two started alike, any other difference is training's doing.
  const start_differences* start = nullptr;
  /// If this step is not 0, each random engine that is marked per_replica is then seeded anew, from itself and the
  /// step.
  std::int64_t new_streams_at = 0;
  const conversions* converts = nullptr;
  const release_function* release = nullptr;
};

/// What the checking pass found, as sentences and names.
struct restore_findings {
  std::vector<std::string> problems;
  std::vector<std::string> missing;
  std::vector<std::string> absent_parts;
  std::vector<std::string> converted;
};

}  // namespace detail

/// Gives saved entries back to a state. A state_traits::restore is called twice: in the checking pass it must change
/// nothing, and the committing pass follows only if all is well. Names are relative to the present path.
class state_reader : public detail::state_cursor {
 public:
  /// The entries are dense, on the host, and outlive the reader.
  state_reader(std::span<const state_entry> saved, detail::restore_rules rules);
  state_reader(const state_reader&) = delete;
  ~state_reader();

  /// Whether this is the first pass, in which nothing may change.
  [[nodiscard]] bool is_checking() const noexcept { return !is_committing_; }
  /// Whether this is the second pass, in which the state takes the saved values.
  [[nodiscard]] bool is_committing() const noexcept { return is_committing_; }
  /// Whether containers that are not empty take the saved size too.
  [[nodiscard]] bool resizes() const noexcept;

  /// Whether a map must have the saved keys, and an optional that is set must have been saved with a value.
  [[nodiscard]] bool keeps_names() const noexcept;
  /// Whether this is a warm start, in which what was not saved stays as it is.
  [[nodiscard]] bool is_partial() const noexcept { return rules_.partial; }

  /// Checks or restores any state under a name, as the pass demands.
  template <class T>
  void read(std::string_view name, T&& member) {
    const auto inside = enter(name);
    detail::restore_value(member, *this);
  }

  /// Checks or restores any state at the present path.
  template <class T>
  void read(T&& value) {
    detail::restore_value(value, *this);
  }

  /// Fills a local variable in either pass, for a value that has to be looked at or passed to a setter. If the entry is
  /// missing or does not fit, the restore fails as usual, and `value` comes back as it was given.
  template <class T>
  [[nodiscard]] T read_now(std::string_view name, T value = {}) {
    const bool was_committing = std::exchange(is_committing_, true);
    read(name, value);
    is_committing_ = was_committing;
    return value;
  }

  /// The entry with this name, if there is one. Looking does not count as using it.
  [[nodiscard]] const tensor_view* find(std::string_view name);

  /// Whether anything was saved at or below this name.
  [[nodiscard]] bool contains(std::string_view name);

  /// Whether an optional at the present path held a value.
  [[nodiscard]] bool has_value();

  /// The names of all entries below the present path, sorted.
  [[nodiscard]] std::vector<std::string> names();
  /// The first steps of those names, each once.
  [[nodiscard]] std::vector<std::string> children();

  /// Gives what names() does, or with `first_steps` what children() does, as views of the saved names.
  [[nodiscard]] std::vector<std::string_view> list(bool first_steps);

  /// Uses up the entry at the present path. If there is none, notes that `expected` is missing.
  [[nodiscard]] const tensor_view* take(const tensor_view& expected);

  /// Uses up all entries below the present path, and returns them in the order saved.
  [[nodiscard]] std::vector<state_entry> take_all();

  /// Passes over whatever was saved at and below the present path.
  void skip();

  /// Fails the restore, giving this reason for the member at the present path.
  void refuse(std::string_view reason);
  /// Fails the restore, because the saved tensor has another dtype or shape.
  void refuse(const tensor_view& expected, const tensor_view& found);

  // For the code that runs the two passes.
  void begin_commit() noexcept;
  [[nodiscard]] const detail::restore_rules& rules() const noexcept { return rules_; }
  [[nodiscard]] detail::restore_findings& findings() noexcept { return findings_; }
  [[nodiscard]] std::span<const detail::saved_entry> index() const noexcept;

 private:
  [[nodiscard]] std::size_t place_of(const detail::saved_entry& saved) const noexcept;

  /// A state usually asks for its entries in the order in which it saved them, so the next is tried before a search.
  [[nodiscard]] detail::saved_entry* here();

  /// At the top, the library's own entries do not count: they are no part of a user's map.
  [[nodiscard]] std::vector<detail::saved_entry*> below();

  std::vector<detail::saved_entry> index_;
  std::vector<std::size_t> as_saved_;  ///< Where each entry is in the index, in the order saved.
  const state_entry* first_;
  std::size_t next_ = 0;
  detail::restore_rules rules_;
  detail::restore_findings findings_;
  bool is_committing_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/state/impl/reader.ipp>
#endif
