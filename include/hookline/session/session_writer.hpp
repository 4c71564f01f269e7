#pragma once

#include <hookline/session/detail/any_writer.hpp>
#include <hookline/session/run_status.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/error.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string_view>

namespace hookline {

/// A summary writer in a session's care, as `session.writer()` returns. Only the chief's writes anything.
///
/// An I/O error thrown into a step would tear the state and cost the final save. So this writer stops the run at the
/// next boundary instead, and throws the error from `close`. Any thread may use it.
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
    guard([&] { summary_kinds::embedding(tag, points, step, options); });
  }

 private:
  void guard(detail::function_ref<void()> work);

  std::unique_ptr<detail::any_writer> inner_;
  bool is_chief_;
  run_status& status_;
  std::mutex mutex_;
  std::exception_ptr first_error_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/session_writer.ipp>
#endif
