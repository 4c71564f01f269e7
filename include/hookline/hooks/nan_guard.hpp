#pragma once

#include <hookline/session/control.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {

enum class on_non_finite : std::uint8_t {
  raise,      ///< Throw non_finite_error.
  stop,       ///< End the run with exit code 1.
  roll_back,  ///< Restore the last checkpoint and go on, within the session's limit on recoveries.
};

/// A tensor whose traits have a class `deferred_check`, with which a nan_guard need not wait for the device each step.
/// `add` gets the session's own copy of an output, and keeps what it holds now, without waiting. `first_non_finite`
/// waits, returns the place of the first bad value among those added since it was last called, and forgets them all.
template <class T>
concept deferrable_tensor = tensor<T> && requires(tensor_traits<T>::deferred_check check, const T& value) {
  check.add(value);
  { check.first_non_finite() } -> std::same_as<std::optional<std::size_t>>;
};

namespace detail {

/// The values on a device that a guard has seen and has not yet read.
class unread_values {
 public:
  struct finding {
    std::string_view key;
    std::int64_t step;
  };

  /// Returns how many values of this key are now unread.
  template <deferrable_tensor T>
  std::size_t add(std::string_view key, std::int64_t step, const T& value) {
    using check = tensor_traits<T>::deferred_check;
    const auto read = +[](void* held) { return static_cast<check*>(held)->first_non_finite(); };
    auto found = std::find_if(backlogs_.begin(), backlogs_.end(),
                              [&](const backlog& one) { return one.key == key && one.read == read; });
    if (found == backlogs_.end()) found = backlogs_.insert(found, {key, std::make_shared<check>(), read, {}});
    static_cast<check*>(found->check.get())->add(value);
    found->steps.push_back(step);
    return found->steps.size();
  }

  /// Waits for the device, and returns the earliest value that is not finite.
  [[nodiscard]] std::optional<finding> read() {
    std::optional<finding> first;
    for (auto& one : backlogs_) {
      if (one.steps.empty()) continue;
      const auto place = one.read(one.check.get());
      if (place && (!first || one.steps.at(*place) < first->step)) first = finding{one.key, one.steps.at(*place)};
      one.steps.clear();
    }
    return first;
  }

 private:
  struct backlog {
    std::string_view key;
    std::shared_ptr<void> check;
    std::optional<std::size_t> (*read)(void*);
    std::vector<std::int64_t> steps;
  };

  std::vector<backlog> backlogs_;
};

/// What a guard does about a bad value, whichever keys it checks.
class non_finite_response {
 public:
  non_finite_response() = default;
  explicit non_finite_response(on_non_finite action) : action_{action} {}
  /// Rolls back, and calls `change_course` once the checkpoint is restored, so that what it changes stays changed.
  explicit non_finite_response(std::function<void(const non_finite_error&)> change_course)
      : action_{on_non_finite::roll_back}, change_course_{std::move(change_course)} {}

  void after_create_session(session_control& /*session*/, coordinator& /*coord*/) {
    unread_ = {};
    if (const auto cause = std::exchange(rolled_back_from_, {}); cause && change_course_) change_course_(*cause);
  }

  void before_save(session_control& session) { read_deferred(session); }

  void end(session_control& session) {
    try {
      read_deferred(session);
    } catch (const rollback& too_late) {
      std::rethrow_exception(too_late.cause());
    }
  }

 protected:
  /// Reads on the steps where the default summaries wait for the device anyway, and on the last, which is the final
  /// chance to roll back.
  template <deferrable_tensor T>
  [[gnu::noinline]] void defer(session_control& session, std::string_view key, std::int64_t step, const T& value) {
    constexpr std::int64_t period = 100;
    const auto unread = unread_.add(key, step, value);
    if (step % period == 0 || unread == period || step == session.last_step()) read_deferred(session);
  }

  /// One call never returns and the other never throws. Across one that might do either, g++ would keep the step's
  /// numbers out of its floating-point registers.
  [[gnu::always_inline]] void respond(session_control& session, std::string_view key, std::int64_t step) {
    if (action_ != on_non_finite::stop) throw_for(key, step);
    stop_for(session, key, step);
  }

 private:
  [[nodiscard, gnu::noinline]] static non_finite_error error_for(std::string_view key, std::int64_t step) {
    return {fmt::format("the output '{}' is not finite at step {}", key, step), std::string{key}, step};
  }

  [[gnu::noinline]] static void stop_for(session_control& session, std::string_view key, std::int64_t step) noexcept {
    session.fail(error_for(key, step).what(), stop_reason::non_finite);
  }

  [[noreturn, gnu::noinline]] void throw_for(std::string_view key, std::int64_t step) {
    if (action_ == on_non_finite::raise) throw error_for(key, step);
    rolled_back_from_ = error_for(key, step);
    throw rollback{std::make_exception_ptr(*rolled_back_from_)};
  }

  void read_deferred(session_control& session) {
    if (const auto found = unread_.read()) respond(session, found->key, found->step);
  }

  on_non_finite action_ = on_non_finite::raise;
  std::function<void(const non_finite_error&)> change_course_;
  std::optional<non_finite_error> rolled_back_from_;
  unread_values unread_;
};

}  // namespace detail

/// Checks these outputs for NaN and infinity on every step. A step that fails the check is never saved.
/// A deferrable_tensor on a device is read in arrears: every 100 steps, before each save and at the end.
template <key_name... Names>
class nan_guard : public detail::non_finite_response {
  static_assert(sizeof...(Names) > 0, "hookline: name the outputs to guard, as in nan_guard<\"loss\">");

 public:
  using fetches = keys<Names...>;
  using non_finite_response::non_finite_response;

  [[gnu::always_inline]] void after_run(auto& step, const auto& values) {
    (check(step, Names.view(), values[key<Names>{}]), ...);
  }

 private:
  template <tensor T>
  [[gnu::always_inline]] void check(auto& step, std::string_view name, const T& value) {
    if constexpr (deferrable_tensor<T>) {
      if (const auto view = view_of(value); !view.is_on_host() && is_floating(view.type)) {
        return defer(step.session(), name, step.number(), value);
      }
    }
    if (!is_all_finite(value)) [[unlikely]] {
      respond(step.session(), name, step.number());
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
