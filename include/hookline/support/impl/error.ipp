#pragma once

#include <hookline/support/error.hpp>

#include <exception>
#include <string>
#include <system_error>

namespace hookline {

HOOKLINE_INLINE io_error::io_error(const std::string& message, std::error_code code) : error{message}, code_{code} {}

HOOKLINE_INLINE end_of_input::end_of_input() : error{"the input has ended"} {}

}  // namespace hookline

namespace hookline::detail {

HOOKLINE_INLINE std::string message_of(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& caught) {
    return caught.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

}  // namespace hookline::detail
