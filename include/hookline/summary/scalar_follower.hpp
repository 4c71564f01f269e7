#pragma once

#include <hookline/summary/event.hpp>
#include <hookline/summary/read_options.hpp>
#include <hookline/summary/run_reader.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>

namespace hookline {

/// Follows a run that is still growing.
class scalar_follower : public run_reader {
 public:
  /// Takes one event file or one run's directory. Throws an io_error if there is no such path.
  explicit scalar_follower(const std::filesystem::path& path, read_options options = {});

  /// Reports what is new since the last call, and throws at damage. `on_rewind(step)` says that the points given so far
  /// for that step and later ones are abandoned.
  void poll(std::invocable<const scalar_point&> auto&& on_point, std::invocable<std::int64_t> auto&& on_rewind) {
    report_new([&](const scalar_point& point) { on_point(point); }, [&](std::int64_t step) { on_rewind(step); });
  }

 private:
  void report_new(detail::function_ref<void(const scalar_point&)> on_point,
                  detail::function_ref<void(std::int64_t)> on_rewind);

  std::int64_t highest_;  // The highest step that has been reported and not abandoned.
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/scalar_follower.ipp>
#endif
