#pragma once

#include <hookline/session/detail/summary_claim.hpp>
#include <hookline/session/session_writer.hpp>
#include <hookline/summary/detail/failure_kind.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/support/os/process.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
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
  if (!has_begun_.load(std::memory_order_acquire)) [[unlikely]] {
    return postpone([=, this, kept = std::string{tag}] { inner_->add_scalar(kept, value, step, wall_time); });
  }
  guard([&] { inner_->add_scalar(tag, value, step, wall_time); });
}

HOOKLINE_INLINE void session_writer::add_event(const encoded_event& event, std::int64_t step, double wall_time) {
  if (!has_begun_) return postpone([=, this] { inner_->add_event(event, step, wall_time); });
  guard([&] { inner_->add_event(event, step, wall_time); });
}

HOOKLINE_INLINE void session_writer::start_at(std::int64_t step) {
  guard([&] { inner_->start_at(step); });
}

HOOKLINE_INLINE void session_writer::flush() {
  if (!has_begun_) return postpone([this] { inner_->flush(); });
  guard([&] { inner_->flush(); });
}

HOOKLINE_INLINE void session_writer::sync() {
  guard([&] { inner_->sync(); });
}

HOOKLINE_INLINE void session_writer::close() {
  guard([&] { inner_->close(); });
  if (const std::lock_guard lock{mutex_}; first_error_) std::rethrow_exception(std::exchange(first_error_, {}));
}

HOOKLINE_INLINE void session_writer::write_aside(std::span<session_writer* const> writers, std::string_view name,
                                                 bool always, std::string_view reason) {
  for (auto* writer : writers) {
    std::filesystem::path place;
    writer->guard([&] { place = writer->inner_->write_aside(name, always); });
    if (place.empty() || (always && writer != writers.front())) continue;
    detail::log_info("{}, so this launch's summaries go to '{}'", reason, detail::path_text(place));
    always = writer == writers.front();
  }
}

HOOKLINE_INLINE void session_writer::begin_all(std::span<session_writer* const> writers, const launch& run) {
  auto& own = *writers.front();
  if (own.has_begun_) return;
  if (own.is_chief_ && !run.saves && !run.checkpoints.empty()) {
    static std::atomic<int> launches = 0;
    const auto name = fmt::format("unsaved-{:.0f}-{}-{}", detail::wall_time_now(), detail::process_id(), ++launches);
    write_aside(writers, name, detail::is_same_place(own.directory(), run.checkpoints), "nothing is saved");
  } else if (run.saves && own.is_on() && own.inner_->writes_event_files()) {
    const auto name = detail::claim_summaries(own.directory(), run.checkpoints, run.resumes);
    if (!name.empty()) write_aside(writers, name, true, "the summary directory is another run's");
  }
  for (auto* writer : writers) {
    std::unique_lock lock{writer->mutex_};
    const auto postponed = std::exchange(writer->postponed_, {});
    writer->has_begun_ = true;
    lock.unlock();
    for (const auto& work : postponed) writer->guard(work);
  }
}

HOOKLINE_INLINE void session_writer::postpone(std::function<void()> work) {
  if (const std::lock_guard lock{mutex_}; !has_begun_) return postponed_.push_back(std::move(work));
  guard(work);
}

HOOKLINE_INLINE void session_writer::guard_embedding(detail::function_ref<void()> work, std::int64_t step) {
  guard([&] {
    try {
      work();
    } catch (const io_error& failure) {
      if (detail::kind_of_failure(std::current_exception()) != detail::failure_kind::passing) throw;
      detail::log_warning("an embedding of step {} had to be dropped: {}", step, failure.what());
    }
  });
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
