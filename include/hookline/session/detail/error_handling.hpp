#pragma once

#include <hookline/session/errors.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/log.hpp>
#include <hookline/tensor/scan.hpp>

#include <cstdint>
#include <exception>

namespace hookline::detail {

/// The step that a non_finite_error names, or else this one.
[[nodiscard]] inline std::int64_t failed_step(const std::exception_ptr& thrown, std::int64_t otherwise) {
  try {
    std::rethrow_exception(thrown);
  } catch (const non_finite_error& found) {
    return found.step();
  } catch (...) {
    return otherwise;
  }
}

/// Calls `work`, and keeps what it throws in `first`. If that holds another error already, the new one is logged.
inline void keep_first_error(std::exception_ptr& first, function_ref<void()> work) noexcept {
  try {
    work();
  } catch (...) {
    if (!first) first = std::current_exception();
    const auto message = message_of(std::current_exception());
    if (message != message_of(first)) log_error("{}", message);
  }
}

/// Calls `work`, and logs what it throws.
inline void log_any_error(function_ref<void()> work) noexcept {
  std::exception_ptr thrown;
  keep_first_error(thrown, work);
  if (thrown) log_error("{}", message_of(thrown));
}

}  // namespace hookline::detail
