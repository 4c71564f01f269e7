#pragma once

#include <hookline/support/config.hpp>
#include <hookline/support/format.hpp>

#include <exception>
#include <stdexcept>
#include <string>
#include <system_error>

namespace hookline {

/// The base of every error that hookline throws.
class HOOKLINE_PROCESS_WIDE error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The operating system refused an operation on a file.
class HOOKLINE_PROCESS_WIDE io_error : public error {
 public:
  io_error(const std::string& message, std::error_code code);

  [[nodiscard]] std::error_code code() const noexcept { return code_; }

 private:
  std::error_code code_;
};

/// Thrown by a step or a loader whose data has run out. It ends a run cleanly.
class HOOKLINE_PROCESS_WIDE end_of_input : public error {
 public:
  end_of_input();
};

/// Thrown by a step or a hook to have the session restore the last checkpoint and try again.
class HOOKLINE_PROCESS_WIDE recoverable_error : public error {
 public:
  using error::error;
};

namespace detail {

/// Throws an Error with a formatted message.
template <class Error = error, class... Arguments>
[[noreturn]] [[HOOKLINE_COLD]] void fail(fmt::format_string<const Arguments&...> format,
                                         const Arguments&... arguments) {
  throw Error{fmt::vformat(format_text(format), fmt::make_format_args(arguments...))};
}

/// What an exception says, whatever its type.
[[nodiscard]] std::string message_of(const std::exception_ptr& thrown);

/// Whether the exception is an Error.
template <class Error>
[[nodiscard]] bool holds(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error&) {
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace detail
}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/support/impl/error.ipp>
#endif
