#pragma once

#include <hookline/session/detail/any_writer.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/error.hpp>

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

namespace hookline {

/// A summary writer in a session's care, as `session.writer()` returns. Only the chief's writes anything.
///
/// An I/O error thrown into a step would tear the state and cost the final save. So when its writer gives up, this one
/// stops the run at the next boundary instead, and throws the error from `close`. Any thread may use it.
///
/// What it is given before the session has restored waits until then, when it is known where summaries belong.
class session_writer : public summary_kinds<session_writer> {
 public:
  session_writer(std::unique_ptr<detail::any_writer> inner, bool is_chief, run_status& status) noexcept;
  session_writer(const session_writer&) = delete;
  ~session_writer();

  // These are the calls of every writer policy.

  [[nodiscard]] bool is_on();
  [[nodiscard]] std::filesystem::path directory();
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time);
  void add_event(const encoded_event& event, std::int64_t step, double wall_time);
  void start_at(std::int64_t step);
  void flush();
  void sync();
  void close();

  /// Writes an embedding, whose files do not pass through `add_event`.
  void embedding(summary_tag tag, const lazy_tensor auto& points, std::int64_t step,
                 const embedding_options& options = {}) {
    guard_embedding([&] { summary_kinds::embedding(tag, points, step, options); }, step);
  }

  /// How a launch stands to its checkpoints, which decides whose curves it may continue.
  struct launch {
    std::filesystem::path checkpoints;  ///< Where it saves, or else what it restores from.
    bool saves = false;
    bool resumes = false;  ///< From a checkpoint of its own.
  };

  /// Has a session's writers, its own first, begin to write. Their summaries keep out of the curves of another run, and
  /// a launch that restores and saves nothing keeps out of its own run's too.
  static void begin_all(std::span<session_writer* const> writers, const launch& run);

 private:
  static void write_aside(std::span<session_writer* const> writers, std::string_view name, bool always,
                          std::string_view reason);

  void guard(detail::function_ref<void()> work);
  void guard_embedding(detail::function_ref<void()> work, std::int64_t step);
  /// Keeps the work for `begin_all`, or does it if that has been called meanwhile.
  void postpone(std::function<void()> work);

  std::unique_ptr<detail::any_writer> inner_;
  bool is_chief_;
  run_status& status_;
  std::mutex mutex_;
  std::exception_ptr first_error_;
  std::atomic<bool> has_begun_ = false;
  std::vector<std::function<void()>> postponed_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/session_writer.ipp>
#endif
