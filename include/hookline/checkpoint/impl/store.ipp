#pragma once

#include <hookline/checkpoint/detail/checkpoint_writer.hpp>
#include <hookline/checkpoint/detail/save_queue.hpp>
#include <hookline/checkpoint/detail/thread_settings.hpp>
#include <hookline/checkpoint/store.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>
#include <hookline/support/os/process.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace hookline {

/// Decides what each save says of itself. The queue decides when it is written, and the writer does that.
class checkpoint_store::impl {
 public:
  impl(const std::filesystem::path& directory, store_options options, bool tries_again)
      : options_{checked(std::move(options), tries_again)},
        writer_{directory, options_},
        queue_{writer_, options_},
        highest_step_{writer_.start()} {}

  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return writer_.directory(); }

  /// A forked child has this object, and none of the threads that use it.
  [[nodiscard]] bool is_forked() const noexcept { return detail::process_id() != process_; }

  void save(entry_lister list, save_request request) {
    if (is_closed_ || is_forked()) {
      detail::fail("cannot save to '{}': it was closed, or this is a forked child", detail::path_text(directory()));
    }
    queue_.wait_unless_failing();
    list(entries_, request.settings);
    require_newest(request.step);
    request.replica.count = detail::file_under_rank(entries_, request.replica);
    detail::add_thread_settings(request.settings);
    auto metadata = describe(request);
    queue_.save(entries_, {std::move(metadata), request.rollback_depth, std::move(request.before_publish),
                           std::move(request.after_publish)});
    highest_step_ = request.step;
    has_saved_ = true;
  }

  void wait() {
    if (!is_forked()) queue_.wait();
  }

  void finish() {
    if (is_closed_ || is_forked()) return;
    queue_.finish();
    if (has_saved_ && writer_.has_lost_newest()) queue_.repeat_last();
  }

  const std::filesystem::path& held_directory() {
    wait();
    detail::retry(options_.retry_final_for, [this] { writer_.hold(); });
    return directory();
  }

  void rethrow_failure() {
    if (queue_.has_failed()) wait();
  }

  void close() {
    if (is_closed_ || is_forked()) return;
    std::exception_ptr thrown;
    try {
      queue_.finish();
    } catch (...) {
      thrown = std::current_exception();
    }
    is_closed_ = true;
    writer_.release();
    queue_.release();
    if (thrown) std::rethrow_exception(thrown);
  }

 private:
  [[nodiscard]] static store_options checked(store_options options, bool tries_again) {
    static_cast<void>(options.max_to_keep.at_least(0, "max_to_keep"));
    const auto require_length = [](const char* name, seconds length) {
      if (is_finite(length.count()) && length.count() >= 0) return;
      detail::fail("{} must be finite and not negative, and is {} s", name, length.count());
    };
    require_length("keep_every", options.keep_every);
    require_length("lock_lease", options.lock_lease);
    require_length("retry_for", options.retry_for);
    require_length("retry_final_for", options.retry_final_for);
    if (options.lock_lease == seconds{0}) detail::fail("lock_lease must be more than 0 s");
    if (!tries_again) options.retry_for = options.retry_final_for = seconds{0};
    return options;
  }

  /// Only the directory can say whether a lower step is in order, since a roll-back sets later checkpoints aside.
  void require_newest(std::int64_t step) {
    if (highest_step_ < step || (highest_step_ == step && has_saved_)) return;
    queue_.wait();
    detail::retry(options_.retry_final_for, [&] { writer_.require_newest(step); });
    highest_step_ = step;
  }

  /// Whether a checkpoint is kept for good is settled here, once, and written into it.
  [[nodiscard]] checkpoint_metadata describe(save_request& request) {
    checkpoint_metadata metadata{request.step, request.wall_time, request.wall_time, request.replica.count,
                                 std::move(request.settings)};
    metadata.is_extra = request.is_extra;
    for (const auto& given : request.scores) {
      if (!is_nan(given.value)) metadata.scores.push_back(given);
    }
    bool is_permanent = options_.max_to_keep == 0;
    if (const auto before = queue_.newest()) {
      metadata.first_wall_time = before->first_wall_time;
      // Between launches there is only the wall clock.
      const auto passed = request.steady_time && steady_start_
                              ? (*request.steady_time - *steady_start_).count() - before->age
                              : request.wall_time - before->wall_time;
      metadata.age = before->age + std::max(passed, 0.0);
      is_permanent = is_permanent || detail::is_milestone(metadata.age, before->age, options_.keep_every.count()) ||
                     (before->step == request.step && before->is_permanent.value_or(true));
    }
    if (request.steady_time && !steady_start_) steady_start_ = *request.steady_time - seconds{metadata.age};
    metadata.is_permanent = is_permanent;
    return metadata;
  }

  store_options options_;
  detail::checkpoint_writer writer_;
  detail::save_queue queue_;
  std::vector<state_entry> entries_;
  std::optional<std::int64_t> highest_step_;
  /// The steady time at which the run's age was 0.
  std::optional<seconds> steady_start_;
  std::int64_t process_ = detail::process_id();
  bool has_saved_ = false;
  bool is_closed_ = false;
};

HOOKLINE_INLINE checkpoint_store::checkpoint_store(const std::filesystem::path& directory, store_options options)
    : checkpoint_store{directory, std::move(options), false} {}

HOOKLINE_INLINE checkpoint_store::checkpoint_store(const std::filesystem::path& directory, store_options options,
                                                   bool tries_again)
    : impl_{std::make_unique<impl>(directory, std::move(options), tries_again)} {}

HOOKLINE_INLINE checkpoint_store::~checkpoint_store() {
  try {
    close();
  } catch (...) {
    detail::log_error("the last checkpoint was not saved: {}", detail::message_of(std::current_exception()));
  }
  // Destroying it in a forked child would wait for threads that are not there.
  if (impl_->is_forked()) [[maybe_unused]]
    const auto* abandoned = impl_.release();
}

HOOKLINE_INLINE void checkpoint_store::finish() { impl_->finish(); }

HOOKLINE_INLINE const std::filesystem::path& checkpoint_store::held_directory() { return impl_->held_directory(); }

HOOKLINE_INLINE const std::filesystem::path& checkpoint_store::directory() const noexcept { return impl_->directory(); }

HOOKLINE_INLINE void checkpoint_store::wait() { impl_->wait(); }

HOOKLINE_INLINE void checkpoint_store::rethrow_failure() { impl_->rethrow_failure(); }

HOOKLINE_INLINE void checkpoint_store::close() { impl_->close(); }

HOOKLINE_INLINE void checkpoint_store::save_listed(entry_lister list, save_request&& request) {
  impl_->save(list, std::move(request));
}

}  // namespace hookline
