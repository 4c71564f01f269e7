#pragma once

#include <hookline/session/session_writer.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

namespace hookline {

HOOKLINE_INLINE session_writer::session_writer(std::unique_ptr<detail::any_writer> inner, bool is_chief,
                                               run_status& status) noexcept
    : inner_{std::move(inner)}, is_chief_{is_chief}, status_{status} {}

HOOKLINE_INLINE session_writer::~session_writer() = default;

HOOKLINE_INLINE bool session_writer::is_on() { return is_chief_ && inner_->is_on(); }

HOOKLINE_INLINE std::filesystem::path session_writer::directory() { return inner_->directory(); }

HOOKLINE_INLINE void session_writer::add_scalar(std::string_view tag, float value, std::int64_t step,
                                                double wall_time) {
  guard([&] { inner_->add_scalar(tag, value, step, wall_time); });
}

HOOKLINE_INLINE void session_writer::add_event(const encoded_event& event, std::int64_t step, double wall_time) {
  guard([&] { inner_->add_event(event, step, wall_time); });
}

HOOKLINE_INLINE void session_writer::start_at(std::int64_t step) {
  guard([&] { inner_->start_at(step); });
}

HOOKLINE_INLINE void session_writer::flush() {
  guard([&] { inner_->flush(); });
}

HOOKLINE_INLINE void session_writer::sync() {
  guard([&] { inner_->sync(); });
}

HOOKLINE_INLINE void session_writer::close() {
  guard([&] { inner_->close(); });
  if (const std::lock_guard lock{mutex_}; first_error_) std::rethrow_exception(std::exchange(first_error_, {}));
}

HOOKLINE_INLINE void session_writer::guard(detail::function_ref<void()> work) {
  try {
    if (is_chief_) work();
  } catch (const io_error&) {
    const std::lock_guard lock{mutex_};
    if (!first_error_) first_error_ = std::current_exception();
    status_.request_stop();
  }
}

}  // namespace hookline
