#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/support/clock.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/format.hpp>
#include <hookline/support/text.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

namespace hookline {

/// Values that a checkpoint records, so that a resume can report the ones that changed: `{{"batch_size", 64}}`.
class run_settings {
 public:
  /// A name, and any value that fmt can format.
  struct setting {
    template <class T>
    setting(std::string setting_name, const T& setting_value) : name{std::move(setting_name)} {
      if constexpr (fmt::is_formattable<T>::value) {
        value = fmt::format("{}", setting_value);
      } else {
        static_assert(fmt::is_formattable<T>::value,
                      "hookline: this setting's value cannot be written as text; give a number, a string, or a type "
                      "with a fmt::formatter");
      }
    }

    std::string name;
    std::string value;
  };

  run_settings() noexcept;
  run_settings(const run_settings& other);
  run_settings(run_settings&& other) noexcept;
  run_settings& operator=(const run_settings& other);
  run_settings& operator=(run_settings&& other) noexcept;
  ~run_settings();
  run_settings(std::initializer_list<setting> settings);

  /// Refuses any other form.
  template <class Other, class... More>
    requires(!std::derived_from<Other, run_settings>)
  run_settings(const Other& /*other*/, const More&... /*more*/) {  // NOLINT(*-explicit-*)
    static_assert(std::is_void_v<Other>,
                  R"(hookline: settings are pairs of a name and a value; write {{"batch_size", 64}}, or call add)");
  }

  /// Adds a setting, in place of any that has its name.
  void add(const setting& one);

  /// The values as text, by name.
  [[nodiscard]] const text_map& values() const noexcept { return values_; }

 private:
  text_map values_;
};

/// What follows a recoverable_error.
struct recovery_options {
  count max_attempts = 5;    ///< Restores in a row that fail to get past the step that threw. 0 turns recovery off.
  seconds first_delay{0.1};  ///< The wait before the first of them. It doubles each time.
};

/// Turns recovery off.
inline constexpr recovery_options no_recovery{.max_attempts = 0};

/// How a plain session starts, waits and recovers.
struct session_options {
  bool is_chief = true;                    ///< Only the chief writes checkpoints and summaries.
  std::filesystem::path checkpoint_dir{};  ///< Restored from. By default, where the checkpoint_saver saves.
  seconds stop_grace_period = coordinator::default_grace_period;  ///< For coordinated threads.
  seconds max_wait{7200};                                         ///< How long a worker waits for the chief.
  count initial_step = 0;                                         ///< Where a fresh run starts.
  std::function<void()> initialise{};  ///< Runs when there is no checkpoint to restore, and only then.
  run_settings settings{};
  recovery_options recovery{};
  hookline::clock* clock = &real_clock();
  /// Accept a checkpoint of another number of replicas, and then leave members marked per_replica as they are.
  bool shared_only = false;
  /// A checkpoint, or another run's directory, to go on from while this run has no checkpoint of its own.
  std::filesystem::path start_from{};
  bool logs_start = true;  ///< Turn it off for a session that only replays part of another.
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/options.ipp>
#endif
