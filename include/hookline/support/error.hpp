#pragma once

#include <hookline/support/config.hpp>

#include <fmt/format.h>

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
[[noreturn, gnu::noinline, gnu::cold]] void throw_formatted(fmt::string_view format, fmt::format_args arguments) {
  throw Error{fmt::vformat(format, arguments)};
}

/// fmt 9 converts a checked format to its text, and later versions have `get` for that.
[[nodiscard]] fmt::string_view text_of_format(const auto& format) {
  if constexpr (requires { format.get(); }) {
    return format.get();
  } else {
    return format;
  }
}

/// Throws an Error with a formatted message, from out of line.
template <class Error = error, class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw_formatted<Error>(text_of_format(format), fmt::make_format_args(arguments...));
}

[[nodiscard]] inline std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& caught) {
    return caught.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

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
