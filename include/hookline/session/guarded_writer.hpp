#pragma once

#include <hookline/session/control.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <mutex>
#include <string_view>
#include <utility>

namespace hookline::detail {

/// A session's writer. An I/O error thrown into a step would tear the state and cost the final save, so this one stops
/// the run at the next boundary instead, and throws from `close`.
template <summary_writer Writer>
class guarded_writer : public summary_kinds<guarded_writer<Writer>> {
 public:
  guarded_writer(Writer inner, session_control& session) : inner_{std::move(inner)}, session_{&session} {}
  guarded_writer(guarded_writer&& other) noexcept : guarded_writer{std::move(other.inner_), *other.session_} {}

  [[nodiscard]] bool is_on() { return session_->is_chief() && inner_.is_on(); }
  [[nodiscard]] std::filesystem::path directory() { return inner_.directory(); }

  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time) {
    guard([&] { inner_.add_scalar(tag, value, step, wall_time); });
  }
  void add_event(const encoded_event& event, std::int64_t step, double wall_time) {
    guard([&] { inner_.add_event(event, step, wall_time); });
  }
  /// The projector's files do not go through the queue.
  void embedding(summary_tag tag, const lazy_tensor auto& points, std::int64_t step,
                 const embedding_options& options = {}) {
    guard([&] { summary_kinds<guarded_writer>::embedding(tag, points, step, options); });
  }
  void start_at(std::int64_t step) {
    guard([&] { inner_.start_at(step); });
  }
  void flush() {
    guard([&] { inner_.flush(); });
  }
  void sync() {
    guard([&] { inner_.sync(); });
  }
  void close() {
    guard([&] { inner_.close(); });
    if (const std::lock_guard lock{mutex_}; first_error_) std::rethrow_exception(std::exchange(first_error_, {}));
  }

 private:
  template <class Work>
  void guard(const Work& work) {
    try {
      if (session_->is_chief()) work();
    } catch (const io_error&) {
      const std::lock_guard lock{mutex_};
      if (!first_error_) first_error_ = std::current_exception();
      session_->request_stop();
    }
  }

  Writer inner_;
  session_control* session_;
  std::mutex mutex_;
  std::exception_ptr first_error_;
};

}  // namespace hookline::detail
