#pragma once

#include <hookline/session/control.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/tensor/scan.hpp>

#include <concepts>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

enum class on_non_finite : std::uint8_t {
  raise,      ///< Throw non_finite_error.
  stop,       ///< End the run with exit code 1.
  roll_back,  ///< Restore the last checkpoint and go on, within the session's limit on recoveries.
};

namespace detail {

/// What a guard does about a bad value, whichever keys it checks.
class non_finite_response {
 public:
  non_finite_response() = default;
  explicit non_finite_response(on_non_finite action) : action_{action} {}
  /// Rolls back, and calls `change_course` once the checkpoint is restored, so that what it changes stays changed.
  explicit non_finite_response(std::function<void(const non_finite_error&)> change_course)
      : action_{on_non_finite::roll_back}, change_course_{std::move(change_course)} {}

  void after_create_session(session_control& /*session*/, coordinator& /*coord*/) {
    if (const auto cause = std::exchange(rolled_back_from_, {}); cause && change_course_) change_course_(*cause);
  }

 protected:
  [[gnu::noinline]] void respond(session_control& session, std::string_view key, std::int64_t step) {
    const non_finite_error found{fmt::format("the output '{}' is not finite at step {}", key, step), std::string{key},
                                 step};
    if (action_ == on_non_finite::stop) return session.fail(found.what(), stop_reason::non_finite);
    if (action_ == on_non_finite::raise) throw non_finite_error{found};
    rolled_back_from_ = found;
    throw rollback{std::make_exception_ptr(found)};
  }

 private:
  on_non_finite action_ = on_non_finite::raise;
  std::function<void(const non_finite_error&)> change_course_;
  std::optional<non_finite_error> rolled_back_from_;
};

}  // namespace detail

/// Checks these outputs for NaN and infinity on every step. A step that fails the check is never saved.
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
