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
  io_error(const std::string& message, std::error_code code) : error{message}, code_{code} {}

  [[nodiscard]] std::error_code code() const noexcept { return code_; }

 private:
  std::error_code code_;
};

/// Thrown by a step or a loader whose data has run out. It ends a run cleanly.
class HOOKLINE_PROCESS_WIDE end_of_input : public error {
 public:
  end_of_input() : error{"the input has ended"} {}
};

/// Thrown by a step or a hook to have the session restore the last checkpoint and try again.
class HOOKLINE_PROCESS_WIDE recoverable_error : public error {
 public:
  using error::error;
};

namespace detail {

template <class Error>
[[noreturn, gnu::noinline, gnu::cold]] void throw_formatted(const char* format, format_arguments arguments) {
  throw Error{formatted_from(format, arguments)};
}

/// Throws an Error with a formatted message, from out of line.
template <class Error = error, class... Arguments>
[[noreturn]] void fail(format_for<Arguments...> format, const Arguments&... arguments) {
  throw_formatted<Error>(format, {arguments...});
}

[[nodiscard, gnu::noinline]] inline std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& caught) {
    return caught.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

template <class Error>
[[nodiscard, gnu::noinline]] bool holds(const std::exception_ptr& thrown) {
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
