#pragma once

#include <hookline/support/config.hpp>

#include <functional>
#include <thread>
#include <utility>

namespace hookline::detail {

/// Every thread starts here, so that std::thread is compiled for one type of function.
[[nodiscard, gnu::noinline]] inline std::thread new_thread(std::function<void()> body) {
  return std::thread{std::move(body)};
}

}  // namespace hookline::detail
