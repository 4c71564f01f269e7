#pragma once

#include <hookline/hooks/detail/unread_values.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/session/session.hpp>
#include <hookline/tensor/scan.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace hookline {

/// What a nan_guard does about an output that is not finite.
enum class on_non_finite : std::uint8_t {
  raise,      ///< Throw non_finite_error.
  stop,       ///< End the run with exit code 1.
  roll_back,  ///< Restore the last checkpoint and go on, within the session's limit on recoveries.
};

/// All of nan_guard that does not depend on the keys.
class basic_nan_guard {
 public:
  /// Throws a non_finite_error.
  basic_nan_guard() noexcept;

  /// Does what it is told to.
  explicit basic_nan_guard(on_non_finite action);
  /// Rolls back, and calls `change_course` once the checkpoint is restored, so that what it changes stays changed. If
  /// it changes the state, that is saved in the checkpoint's place, so the changes of several roll-backs add up.
  explicit basic_nan_guard(std::function<void(const non_finite_error&)> change_course);

  basic_nan_guard(const basic_nan_guard& other);
  basic_nan_guard(basic_nan_guard&& other) noexcept;
  basic_nan_guard& operator=(const basic_nan_guard& other);
  basic_nan_guard& operator=(basic_nan_guard&& other) noexcept;
  ~basic_nan_guard();

  void begin(session_control& session) const;
  void after_create_session(session_control& /*session*/, coordinator& /*coord*/);

  void before_save(session_control& session);

  void end(session_control& session);

 protected:
  /// Prepares to change course after a roll-back from the state, or from one of these outputs on another replica.
  void note_error(session_control& session, const failure& what, std::span<const std::string_view> outputs);

  /// Reads on the steps where the default summaries wait for the device anyway, and on the last, which is the final
  /// chance to roll back.
  template <deferrable_tensor T>
  void defer(session_control& session, std::string_view key, std::int64_t step, const T& value) {
    constexpr std::int64_t period = 100;
    const auto unread = unread_.add(key, step, value);
    if (step % period == 0 || unread == period || step == session.last_step()) read_deferred(session);
  }

  /// One call never returns and the other never throws. Across one that might do either, g++ would keep the step's
  /// numbers out of its floating-point registers.
  [[HOOKLINE_ALWAYS_INLINE]] void respond(session_control& session, std::string_view key, std::int64_t step) {
    if (action_ != on_non_finite::stop) throw_for(key, step);
    stop_for(session, key, step);
  }

 private:
  [[nodiscard]] static non_finite_error error_for(std::string_view key, std::int64_t step);

  static void stop_for(session_control& session, std::string_view key, std::int64_t step) noexcept;

  [[noreturn]] void throw_for(std::string_view key, std::int64_t step);

  void read_deferred(session_control& session);

  on_non_finite action_ = on_non_finite::raise;
  std::function<void(const non_finite_error&)> change_course_;
  std::optional<non_finite_error> rolled_back_from_;
  detail::unread_values unread_;
};

/// Checks these outputs for NaN and infinity on every step. A step that fails the check is never saved.
/// A deferrable_tensor on a device is read in arrears: every 100 steps, before each save and at the end.
template <key_name... Names>
class nan_guard : public basic_nan_guard {
  static_assert(sizeof...(Names) > 0, "hookline: name the outputs to guard, as in nan_guard<\"loss\">");

 public:
  using fetches = keys<Names.text...>;
  using basic_nan_guard::basic_nan_guard;

  void on_error(session_control& session, const failure& what) { note_error(session, what, fetches::names); }

  [[HOOKLINE_ALWAYS_INLINE]] void after_run(auto& step, const auto& values) {
    (check(step, Names.view(), values[key<Names>{}]), ...);
  }

 private:
  template <tensor T>
  [[HOOKLINE_ALWAYS_INLINE]] void check(auto& step, std::string_view name, const T& value) {
    if constexpr (deferrable_tensor<T>) {
      if (const auto view = view_of(value); !view.is_on_host() && is_floating(view.type)) {
        if (!step.session().had_empty_part()) defer(step.session(), name, step.number(), value);
        return;
      }
    }
    if (!is_all_finite(value)) [[unlikely]] {
      if (!step.session().had_empty_part()) respond(step.session(), name, step.number());
    }
  }

  template <tensor T>
  [[nodiscard]] static bool is_all_finite(const T& value) {
    if constexpr (std::floating_point<T>) {
      return is_finite(value);
    } else {
      return !first_non_finite(value);
    }
  }
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/nan_guard.ipp>
#endif
