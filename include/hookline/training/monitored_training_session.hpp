#pragma once

#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/hooks/resume_check.hpp>
#include <hookline/hooks/step_counter.hpp>
#include <hookline/hooks/summary_saver.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/summary/csv_writer.hpp>
#include <hookline/summary/event_file_writer.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

namespace detail {

struct default_option {};

/// A cadence that explains itself when given a bare period. If `cadence` did, a user's overloads could be ambiguous.
struct cadence_option : cadence {
  using cadence::cadence;
  // NOLINTBEGIN(*-explicit-*)
  constexpr cadence_option(const cadence& when) noexcept : cadence{when} {}

  template <class Bare>
    requires std::is_arithmetic_v<Bare> || std::convertible_to<Bare, seconds>
  constexpr cadence_option(Bare /*period*/) noexcept {
    static_assert(std::is_void_v<Bare>,
                  "hookline: a period is not a cadence; write every_steps{n}, or every(duration)");
  }
  // NOLINTEND(*-explicit-*)

  constexpr cadence_option(default_option /*tag*/, const cadence& when) noexcept : cadence{when}, is_given{false} {}

  bool is_given = true;
};

/// A saver's cadence, which may also be `within_overhead`.
struct save_option : cadence_option {
  using cadence_option::cadence_option;
  // NOLINTBEGIN(*-explicit-*)
  constexpr save_option(const cadence& when) noexcept : cadence_option{when} {}
  save_option(within_overhead share) : cadence_option{every{within_overhead::shortest_gap}}, pace{share} {}
  // NOLINTEND(*-explicit-*)

  std::optional<within_overhead> pace{};
};

/// A count that knows whether it was given.
struct count_option : count {
  using count::count;
  constexpr count_option(count number) noexcept : count{number} {}  // NOLINT(*-explicit-*)
  constexpr count_option(default_option /*tag*/, count number) noexcept : count{number}, is_given{false} {}

  bool is_given = true;
};

}  // namespace detail

/// The options of `monitored_training_session`. Those that session_options and store_options have mean the same here.
struct training_options {
  bool is_chief = true;                    ///< Only the chief writes checkpoints and summaries.
  std::filesystem::path checkpoint_dir{};  ///< Restored from and saved to.
  std::filesystem::path summary_dir{};     ///< By default, the checkpoint_dir.
  /// A cadence, or `within_overhead`. With `never`, the run restores and does not save, even at the end. Any other
  /// needs a checkpoint_dir, and so do the options on what to keep.
  detail::save_option save_checkpoint{detail::default_option{}, every{seconds{600}}};
  detail::cadence_option save_summaries = every_steps{100};
  detail::cadence_option log_step_count = every_steps{100};
  detail::count_option max_to_keep{detail::default_option{}, 5};
  seconds stop_grace_period = coordinator::default_grace_period;
  seconds max_wait{7200};
  count initial_step = 0;
  seconds keep_checkpoint_every{0};
  count keep_checkpoint_every_steps = 0;  ///< Saves each multiple of this step, and keeps it for good.
  bool save_in_background = true;
  std::function<void()> initialise{};
  run_settings settings{};
  recovery_options recovery{};
  hookline::clock* clock = &real_clock();
  bool shared_only = false;  ///< Accept a checkpoint of another number of replicas, without their own state.
  /// A checkpoint, or another run's directory, to go on from while this run has no checkpoint of its own.
  std::filesystem::path start_from{};

  /// Where the summaries go: the summary_dir, or else the checkpoint_dir.
  [[nodiscard]] const std::filesystem::path& summary_directory() const noexcept;
};

namespace detail {

[[nodiscard]] session_options session_options_of(const training_options& options);

/// Throws if the chief was told how to save, and not where.
[[nodiscard]] checkpoint_saver saver_of(const training_options& options);

/// What to give a csv_writer: the summary directory, marked as one, unless the summary_dir names a table.
[[nodiscard]] std::filesystem::path table_place_of(const training_options& options);

/// The resume_check of these keys, and of those that the hooks guard.
template <class Keys, class... Hooks>
struct resume_check_for;

template <key_name... Names>
struct resume_check_for<keys<Names...>> {
  using type = resume_check<Names.text...>;
};

template <key_name... Names, class Hook, class... Rest>
struct resume_check_for<keys<Names...>, Hook, Rest...> {
  template <key_name... Guarded>
  static keys<Names.text..., Guarded.text...> with_keys_of(const nan_guard<Guarded...>* guard);
  static keys<Names.text...> with_keys_of(...);

  using type = resume_check_for<decltype(with_keys_of(std::declval<unwrapped<Hook>*>())), Rest...>::type;
};

template <class... Hooks>
using preset_resume_check = resume_check_for<keys<>, Hooks...>::type;

}  // namespace detail

/// The preset's hooks come last, where they share the one test that follows each step.
template <session_state State, summary_writer Writer, class... Hooks>
using training_session = monitored_session<State, Writer, Hooks..., step_counter, summary_saver, checkpoint_saver,
                                           detail::preset_resume_check<Hooks...>>;

/// A session that counts steps, writes summaries to this writer, saves checkpoints and checks a resume, besides
/// the hooks given.
template <state State, summary_writer Writer, class... Hooks>
[[nodiscard]] training_session<State, Writer, Hooks...> monitored_training_session(State& model, Writer writer,
                                                                                   const training_options& options,
                                                                                   Hooks... hooks) {
  const bool writes = options.is_chief && writer.is_on();
  return {model,
          detail::session_options_of(options),
          std::move(writer),
          std::move(hooks)...,
          step_counter{writes ? options.log_step_count : never},
          summary_saver{options.save_summaries},
          detail::saver_of(options),
          detail::preset_resume_check<Hooks...>{options.save_summaries}};
}

/// The same, with a Writer made for the summary directory.
template <summary_writer Writer = event_file_writer, session_state State, class... Hooks>
[[nodiscard]] training_session<State, Writer, Hooks...> monitored_training_session(State& model,
                                                                                   const training_options& options = {},
                                                                                   Hooks... hooks) {
  if constexpr (std::same_as<Writer, csv_writer>) {
    return monitored_training_session(model, Writer{detail::table_place_of(options)}, options, std::move(hooks)...);
  } else if constexpr (std::constructible_from<Writer, std::filesystem::path>) {
    return monitored_training_session(model, Writer{options.summary_directory()}, options, std::move(hooks)...);
  } else {
    return monitored_training_session(model, Writer{}, options, std::move(hooks)...);
  }
}

/// The same, with the default options.
template <summary_writer Writer = event_file_writer, session_state State, class First, class... Hooks>
  requires(!std::convertible_to<First, training_options> && !summary_writer<First>)
[[nodiscard]] training_session<State, Writer, First, Hooks...> monitored_training_session(State& model, First first,
                                                                                          Hooks... hooks) {
  return monitored_training_session<Writer>(model, training_options{}, std::move(first), std::move(hooks)...);
}

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/training/impl/monitored_training_session.ipp>
#endif
