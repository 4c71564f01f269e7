#pragma once

#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/wait.hpp>
#include <hookline/support/error.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/file.hpp>

#include <algorithm>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

namespace hookline::detail {

inline constexpr seconds shortest_pause{0.002};

/// How long to wait before the next try, when something has been failing for this long.
[[nodiscard]] inline seconds pause_after(seconds failing) {
  return std::clamp(failing / 4, shortest_pause, seconds{10});
}

/// Whether the file was deleted, on this machine or on another.
[[nodiscard]] inline bool is_gone(const io_error& failure) { return means_deleted(failure.code()); }

/// Whether the fault may be the disk's or the network's, and not that of the path or its permissions.
[[nodiscard]] inline bool may_pass(const io_error& failure) {
  using enum std::errc;
  for (const auto lasting : {no_such_file_or_directory, not_a_directory, is_a_directory, file_exists,
                             too_many_symbolic_link_levels, filename_too_long, permission_denied,
                             operation_not_permitted, read_only_file_system, invalid_argument, not_supported}) {
    if (failure.code() == lasting) return false;
  }
  return true;
}

/// Does the work, again and again while it throws an io_error, for up to this long. A wrong path or permission gets
/// only a moment, so that a mistake is reported at once.
inline void retry(seconds limit, function_ref<void()> work) {
  constexpr seconds moment{0.05};
  std::optional<seconds> failing_since;
  for (bool has_warned = false;;) {
    try {
      return work();
    } catch (const io_error& failure) {
      if (!failing_since) failing_since = steady_now();
      const auto failing = steady_now() - *failing_since;
      if (failing >= (may_pass(failure) ? limit : std::min(limit, moment))) throw;
      if (may_pass(failure) && !std::exchange(has_warned, true)) {
        log_warning("{}; trying again for up to {:g} s", failure.what(), limit.count());
      }
      std::this_thread::sleep_for(std::min(pause_after(failing), limit - failing));
    }
  }
}

}  // namespace hookline::detail
