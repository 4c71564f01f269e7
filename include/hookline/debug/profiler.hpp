#pragma once

#include <hookline/debug/chrome_trace.hpp>
#include <hookline/debug/output_directory.hpp>
#include <hookline/debug/time_table.hpp>
#include <hookline/debug/zone_recorder.hpp>
#include <hookline/session/session.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/log.hpp>

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace hookline {

namespace detail {

/// Times the steps where it is due: their `step.trace` zones, each hook, the wait for input and the save. It writes
/// `timeline-<step>.json` and a summary `profile/<zone>` in milliseconds, and at the end logs where the time went.
/// A run's first step, which warms everything up, is never traced.
template <class IfUsed = void>
class profiler : public zone_sink {
 public:
  hookline::cadence cadence;

  explicit profiler(std::filesystem::path directory, hookline::cadence when = every_steps{1000})
      : cadence{when}, directory_{std::move(directory)} {}

  void begin(session_control& session) {
    if (!cadence.is_never()) directory_ = output_directory(directory_, "the profiler");
    recorder_ = std::make_unique<zone_recorder<>>(session.clock());
    all_steps_ = {};
    session.on_close([this] { log_totals(); });
  }

  /// Forgets a step that a recovery has abandoned.
  void after_create_session(session_control& /*session*/, coordinator& /*coord*/) {
    static_cast<void>(recorder_->take());
  }

  void between_runs(auto& session) {
    session.after_boundary([this, &session] {
      const auto this_step = finish_trace(session);
      for (const auto& row : this_step.rows()) {
        session.summary().scalar("profile/" + row.name, in_milliseconds(row.total));
      }
    });
  }

  [[nodiscard]] std::size_t open_zone(std::string_view name) override { return recorder_->open(name); }
  void close_zone(std::size_t zone) noexcept override { recorder_->close(zone); }

 private:
  time_table<> finish_trace(const session_control& session) {
    const auto zones = recorder_->take();
    time_table<> this_step;
    if (zones.empty() || session.global_step() == session.options().initial_step + 1) return this_step;
    write_timeline(zones, session.global_step(), session.is_chief());
    this_step.add_step(zones);
    all_steps_.add_step(zones);
    return this_step;
  }

  /// A trace is not worth a run, so a failure is only logged.
  void write_timeline(std::span<const timed_zone> zones, std::int64_t step, bool is_chief) const {
    const auto path = directory_ / (is_chief ? fmt::format("timeline-{}.json", step)
                                             : fmt::format("timeline-{}-worker-{}.json", step, ::gettid()));
    try {
      file out{path, open_mode::overwrite};
      out.write(chrome_trace(zones, step));
      out.close();
    } catch (const io_error& failure) {
      ::unlink(path.c_str());
      log_warning("the trace of step {} is lost: {}", step, failure.what());
    }
  }

  void log_totals() const {
    if (!all_steps_.rows().empty()) log_info("{}", all_steps_.text());
    if (recorder_->dropped() == 0) return;
    log_warning("the profiler left out {} zones: it keeps {} from one thread in one step", recorder_->dropped(),
                zone_recorder<>::max_zones);
  }

  std::filesystem::path directory_;
  std::unique_ptr<zone_recorder<>> recorder_;
  time_table<> all_steps_;
};

}  // namespace detail

using profiler = detail::profiler<>;

}  // namespace hookline
