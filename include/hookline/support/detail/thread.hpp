#pragma once

#include <hookline/support/error.hpp>

#include <functional>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

namespace hookline::detail {

/// Starts a thread, or throws an error that names it.
[[nodiscard]] inline std::thread new_thread(std::string_view name, std::function<void()> body) {
  try {
    return std::thread{std::move(body)};
  } catch (const std::system_error& refused) {
    fail("cannot start the thread '{}': {}", name, refused.what());
  }
}

}  // namespace hookline::detail
