#pragma once

#include <hookline/state/state.hpp>
#include <hookline/support/text.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace hookline {

/// How a launch started, before anything was restored: the name, dtype and shape of each entry, the values of the
/// hyperparameters, and the arguments of other parts. A checkpoint holds the start of the launch that wrote it, so that
/// a later launch can tell the user's edits from the changes that training made.
///
/// Save it as the last part of the state, under `launch_start::prefix`, and give it to `restore_latest`.
class launch_start {
 public:
  static constexpr std::string_view prefix = "hookline/launch";

  /// One that describes nothing.
  launch_start() noexcept;

  /// Describes a model as it is now.
  explicit launch_start(state_ref model);

  launch_start(launch_start&& other) noexcept;
  launch_start& operator=(launch_start&& other) noexcept;
  ~launch_start();

  /// Notes the arguments that give the part at this path its meaning. If they change, that part starts afresh.
  void add_arguments(std::string_view path, std::string_view arguments);

  /// Notes that a hook fills this member of the model, which may therefore come and go with the hook.
  void add_filled(state_ref model, state_ref member);

  /// A line for each fact. docs/checkpoint-format.md describes them.
  [[nodiscard]] const std::string& text() const noexcept { return text_; }

  /// The settings that the model's parts record.
  [[nodiscard]] const text_map& settings() const noexcept { return settings_; }

 private:
  friend state_traits<launch_start>;

  std::string text_;
  text_map settings_;
  mutable std::vector<std::size_t> fixed_names_;  ///< The sorted hashes of those that need no warning.
};

/// Saving one warns, once, of each earlier entry that has appeared since the start and that no restore could make.
template <>
struct state_traits<launch_start> {
  static void save(const launch_start& start, state_writer& writer);
  static void restore(const launch_start& start, state_reader& reader);
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/launch_start.ipp>
#endif
