#pragma once

#include <hookline/debug/detail/chrome_trace.hpp>
#include <hookline/debug/detail/output_directory.hpp>
#include <hookline/debug/detail/time_table.hpp>
#include <hookline/debug/detail/zone_recorder.hpp>
#include <hookline/debug/profiler.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>
#include <hookline/support/os/process.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace hookline {

namespace detail {

/// A failure is only logged, since a lost trace should not end a run.
inline void write_timeline(const std::filesystem::path& directory, std::span<const timed_zone> zones, std::int64_t step,
                           bool is_chief) {
  const auto path = directory / (is_chief ? fmt::format("timeline-{}.json", step)
                                          : fmt::format("timeline-{}-worker-{}.json", step, thread_id()));
  try {
    file out{path, open_mode::overwrite};
    out.write(chrome_trace(zones, step));
    out.close();
  } catch (const io_error& failure) {
    discard_file(path);
    log_warning("the trace of step {} is lost: {}", step, failure.what());
  }
}

}  // namespace detail

HOOKLINE_INLINE profiler::profiler(std::filesystem::path directory, hookline::cadence when)
    : cadence{when}, directory_{std::move(directory)} {}

HOOKLINE_INLINE profiler::profiler(profiler&& other) noexcept = default;
HOOKLINE_INLINE profiler& profiler::operator=(profiler&& other) noexcept = default;
HOOKLINE_INLINE profiler::~profiler() = default;

HOOKLINE_INLINE void profiler::begin(session_control& session) {
  if (!cadence.is_never()) directory_ = detail::output_directory(directory_, "the profiler");
  recorder_ = std::make_unique<detail::zone_recorder>(session.clock());
  all_steps_ = std::make_unique<detail::time_table>();
  session.on_close([this] { log_totals(); });
}

HOOKLINE_INLINE void profiler::after_create_session(session_control& /*session*/, coordinator& /*coord*/) {
  static_cast<void>(recorder_->take());
}

HOOKLINE_INLINE std::size_t profiler::open_zone(std::string_view name) { return recorder_->open(name); }

HOOKLINE_INLINE void profiler::close_zone(std::size_t zone) noexcept { recorder_->close(zone); }

HOOKLINE_INLINE void profiler::finish_trace(const session_control& session,
                                            detail::function_ref<void(std::string_view, double)> write_scalar) {
  const auto zones = recorder_->take();
  if (zones.empty() || session.global_step() == session.options().initial_step + 1) return;
  detail::write_timeline(directory_, zones, session.global_step(), session.is_chief());
  all_steps_->add_step(zones);
  detail::time_table this_step;
  this_step.add_step(zones);
  for (const auto& row : this_step.rows()) write_scalar("profile/" + row.name, detail::in_milliseconds(row.total));
}

HOOKLINE_INLINE void profiler::log_totals() const {
  if (!all_steps_->rows().empty()) detail::log_info("{}", all_steps_->text());
  if (recorder_->dropped() == 0) return;
  detail::log_warning("the profiler left out {} zones: it keeps {} from one thread in one step", recorder_->dropped(),
                      detail::zone_recorder::max_zones);
}

}  // namespace hookline
