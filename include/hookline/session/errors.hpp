#pragma once

#include <hookline/support/error.hpp>

#include <exception>

namespace hookline {

/// What `on_error` receives. It serves as a std::exception and as a std::exception_ptr.
class failure : public error {
 public:
  explicit failure(std::exception_ptr thrown);

  operator std::exception_ptr() const noexcept { return thrown_; }  // NOLINT(*-explicit-*)

  /// Whether what was thrown is an Error.
  template <class Error>
  [[nodiscard]] bool is() const {
    return detail::holds<Error>(thrown_);
  }

  /// The cause of a rollback, and any other error as it is.
  [[nodiscard]] std::exception_ptr cause() const;

 private:
  std::exception_ptr thrown_;
};

/// Thrown by a `before_run` that was waiting when the run was asked to stop, so that the step is not taken.
class HOOKLINE_PROCESS_WIDE run_stopped : public end_of_input {};

/// Thrown to ask for a restore of the last checkpoint. If there can be none, its cause is thrown in its place.
class HOOKLINE_PROCESS_WIDE rollback : public recoverable_error {
 public:
  explicit rollback(std::exception_ptr cause);

  /// The error that called for the restore.
  [[nodiscard]] const std::exception_ptr& cause() const noexcept { return cause_; }

 private:
  std::exception_ptr cause_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/errors.ipp>
#endif
