#pragma once

#include <hookline/session/errors.hpp>

#include <exception>
#include <utility>

namespace hookline {

HOOKLINE_INLINE failure::failure(std::exception_ptr thrown)
    : error{detail::message_of(thrown)}, thrown_{std::move(thrown)} {}

HOOKLINE_INLINE rollback::rollback(std::exception_ptr cause)
    : recoverable_error{detail::message_of(cause)}, cause_{std::move(cause)} {}

HOOKLINE_INLINE std::exception_ptr failure::cause() const {
  try {
    std::rethrow_exception(thrown_);
  } catch (const rollback& refused) {
    return refused.cause();
  } catch (...) {
    return thrown_;
  }
}

}  // namespace hookline
