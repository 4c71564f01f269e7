#pragma once

#include <hookline/session/cadence.hpp>
#include <hookline/session/hook_timer.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/support/error.hpp>
#include <hookline/state/state.hpp>

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace hookline {

class session_control;

/// What `on_error` receives. It serves as a std::exception and as a std::exception_ptr.
class failure : public error {
 public:
  explicit failure(std::exception_ptr thrown) : error{detail::message_of(thrown)}, thrown_{std::move(thrown)} {}

  operator std::exception_ptr() const noexcept { return thrown_; }  // NOLINT(*-explicit-*)

  template <class Error>
  [[nodiscard]] bool is() const {
    return detail::holds<Error>(thrown_);
  }

 private:
  std::exception_ptr thrown_;
};

/// Thrown by a `before_run` that was waiting when the run was asked to stop, so that the step is not taken.
class HOOKLINE_PROCESS_WIDE run_stopped : public end_of_input {};

/// Thrown to ask for a restore of the last checkpoint. If there can be none, its cause is thrown in its place.
class HOOKLINE_PROCESS_WIDE rollback : public recoverable_error {
 public:
  explicit rollback(std::exception_ptr cause)
      : recoverable_error{detail::message_of(cause)}, cause_{std::move(cause)} {}

  [[nodiscard]] const std::exception_ptr& cause() const noexcept { return cause_; }

 private:
  std::exception_ptr cause_;
};

namespace detail {

struct metric {
  std::string_view name;
  double value;
};

/// A hook as the code off the quiet path sees it. That code is the same for every session, and is compiled once.
struct hook_slot {
  template <class... Arguments>
  using callback = void (*)(void* hook, session_control&, const Arguments&...);

  void* hook = nullptr;
  std::string_view name{};
  hook_timer timer{false};
  cadence (*cadence_of)(const void* hook) = [](const void*) { return cadence{}; };

  callback<> begin = nullptr;
  callback<> after_create_session = nullptr;
  callback<> before_run = nullptr;  ///< Null for a hook that runs on every step: the loop calls that one itself.
  callback<> between_runs = nullptr;
  callback<std::span<const metric>> after_evaluation = nullptr;
  callback<> before_save = nullptr;
  callback<> after_save = nullptr;
  callback<failure> on_error = nullptr;
  callback<> end = nullptr;

  zone_sink* zones = nullptr;
  watch_sink* watches = nullptr;
  bool triggers_summaries = false;

  std::optional<state_ref> state{};
  std::string state_name{};
};

}  // namespace detail
}  // namespace hookline
