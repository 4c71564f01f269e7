#pragma once

#include <hookline/session/probes.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

namespace hookline {

namespace detail {

class time_table;
class zone_recorder;

}  // namespace detail

/// Times the steps where it is due: their `step.trace` zones, each hook, the wait for input and the save. It writes
/// `timeline-<step>.json` and a summary `profile/<zone>` in milliseconds, and at the end logs where the time went.
/// A run's first step, which warms everything up, is never traced.
class profiler : public zone_sink {
 public:
  hookline::cadence cadence;

  /// The timelines go to this directory, which it does not touch yet.
  explicit profiler(std::filesystem::path directory, hookline::cadence when = every_steps{1000});
  profiler(profiler&& other) noexcept;
  profiler& operator=(profiler&& other) noexcept;
  ~profiler() override;

  /// Creates the directory, and has the totals logged when the session closes.
  void begin(session_control& session);

  /// Forgets a step that a recovery has abandoned.
  void after_create_session(session_control& session, coordinator& coord);

  /// Writes the step's timeline and summaries, once every hook and the save have been timed.
  void between_runs(auto& session) {
    session.after_boundary([this, &session] {
      finish_trace(session,
                   [&](std::string_view tag, double milliseconds) { session.summary().scalar(tag, milliseconds); });
    });
  }

  /// Notes the time at which a zone opens. Any thread may call it.
  [[nodiscard]] std::size_t open_zone(std::string_view name) override;

  /// Notes the time at which a zone closes.
  void close_zone(std::size_t zone) noexcept override;

 private:
  void finish_trace(const session_control& session, detail::function_ref<void(std::string_view, double)> write_scalar);
  void log_totals() const;

  std::filesystem::path directory_;
  std::unique_ptr<detail::zone_recorder> recorder_;
  std::unique_ptr<detail::time_table> all_steps_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/profiler.ipp>
#endif
