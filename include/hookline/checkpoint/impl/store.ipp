#pragma once

#include <hookline/checkpoint/detail/checkpoint_writer.hpp>
#include <hookline/checkpoint/detail/fence_check.hpp>
#include <hookline/checkpoint/detail/frozen_part.hpp>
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
        highest_step_{writer_.start()},
        is_a_sessions_{tries_again} {}

  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return writer_.directory(); }

  /// A forked child has this object, and none of the threads that use it.
  [[nodiscard]] bool is_forked() const noexcept { return detail::process_id() != process_; }

  void save(detail::state_source source, save_request request) {
    const auto began = detail::steady_now() - request.time_spent;
    if (is_closed_ || is_forked()) {
      detail::fail("cannot save to '{}': it was closed, or this is a forked child", detail::path_text(directory()));
    }
    queue_.wait_unless_failing();
    detail::list_source(source, entries_, &request.settings);
    require_newest(request.step);
    request.replica.count = detail::file_under_rank(entries_, request.replica);
    replica_ = request.replica;
    detail::add_thread_settings(request.settings);
    auto metadata = describe(request);
    auto frozen =
        frozen_.take_from(entries_, request.step, [this](auto work) { with_directory(options_.retry_for, work); });
    if (frozen) metadata.frozen_file = detail::path_text(frozen->path().filename());
    if (queue_.has_discarded()) fences_.distrust();
    // No later save could stand in for one that has a score or is a milestone, so it must not risk being discarded.
    const bool is_irreplaceable = !metadata.scores.empty() || (*metadata.is_permanent && options_.max_to_keep != 0);
    const bool may_copy_late =
        options_.in_background && fences_.allows_late_copy(entries_, request.step) && !is_irreplaceable;
    queue_.save(entries_,
                {std::move(metadata), request.rollback_depth, std::move(request.before_publish),
                 std::move(request.after_publish), std::move(frozen)},
                may_copy_late);
    began_ = request.steady_time.value_or(seconds{0});
    blocked_ = detail::steady_now() - began;
    highest_step_ = request.step;
    has_saved_ = true;
  }

  bool finish_copy() { return is_forked() || queue_.finish_copy(); }

  bool check_frozen(detail::state_source source) {
    if (!frozen_.is_in_use()) return true;
    auto entries = detail::list_source(source);
    static_cast<void>(detail::file_under_rank(entries, replica_));
    return frozen_.check_whole(entries);
  }

  void mend_frozen(detail::state_source source) {
    const auto newest = queue_.newest();
    if (!newest || !detail::is_frozen_name(newest->frozen_file)) return;
    auto entries = detail::list_source(source);
    with_directory(options_.retry_final_for,
                   [&](const std::filesystem::path& held) { frozen_.mend(held / newest->frozen_file, entries); });
  }

  void begin_steps() noexcept { fences_.begin_steps(); }

  [[nodiscard]] std::optional<save_cost> last_cost() {
    if (!queue_.is_empty()) return std::nullopt;
    auto cost = queue_.background_cost();
    cost.began = began_;
    cost.blocked += blocked_;
    return cost;
  }

  void wait() {
    if (!is_forked()) queue_.wait();
  }

  /// Throws, once, if the last save was discarded. A session saves again instead.
  void require_last_save() {
    if (is_a_sessions_ || finish_copy() || std::exchange(has_reported_discard_, true)) return;
    detail::fail("step {} is not saved, since a fenced member was changed without a call of edit()", *highest_step_);
  }

  void finish() {
    if (is_closed_ || is_forked()) return;
    queue_.finish();
    if (has_saved_ && writer_.has_lost_newest()) queue_.repeat_last();
  }

  const std::filesystem::path& held_directory() {
    with_directory(options_.retry_final_for, [](const std::filesystem::path& /*held*/) {});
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
      require_last_save();
    } catch (...) {
      thrown = std::current_exception();
    }
    is_closed_ = true;
    fences_.abandon();
    frozen_ = {};
    writer_.release();
    queue_.release();
    if (thrown) std::rethrow_exception(thrown);
  }

 private:
  [[nodiscard]] static store_options checked(store_options options, bool tries_again) {
    static_cast<void>(options.max_to_keep.at_least(0, "max_to_keep"));
    static_cast<void>(options.keep_every_steps.at_least(0, "keep_every_steps"));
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

  void with_directory(seconds limit, detail::function_ref<void(const std::filesystem::path&)> work) {
    wait();
    detail::retry(limit, [&] {
      writer_.hold();
      work(directory());
    });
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
    const auto before = queue_.newest();
    const auto step_before = before ? *before->step : request.step - 1;
    bool is_permanent =
        options_.max_to_keep == 0 || detail::is_step_milestone(request.step, step_before, options_.keep_every_steps);
    if (before) {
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
  detail::fence_check fences_;
  detail::frozen_part frozen_;
  std::vector<state_entry> entries_;
  replica_id replica_;
  seconds began_{0};    ///< Of the last call of `save`.
  seconds blocked_{0};  ///< In that call.
  std::optional<std::int64_t> highest_step_;
  /// The steady time at which the run's age was 0.
  std::optional<seconds> steady_start_;
  std::int64_t process_ = detail::process_id();
  bool is_a_sessions_;
  bool has_saved_ = false;
  bool has_reported_discard_ = false;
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

HOOKLINE_INLINE void checkpoint_store::wait() {
  impl_->wait();
  impl_->require_last_save();
}

HOOKLINE_INLINE void checkpoint_store::rethrow_failure() { impl_->rethrow_failure(); }

HOOKLINE_INLINE void checkpoint_store::close() { impl_->close(); }

HOOKLINE_INLINE bool checkpoint_store::finish_copy() { return impl_->finish_copy(); }

HOOKLINE_INLINE std::optional<save_cost> checkpoint_store::last_cost() const { return impl_->last_cost(); }

HOOKLINE_INLINE void checkpoint_store::mend_frozen(detail::state_source source) { impl_->mend_frozen(source); }

HOOKLINE_INLINE void checkpoint_store::begin_steps() noexcept { impl_->begin_steps(); }

HOOKLINE_INLINE void checkpoint_store::save_source(detail::state_source source, save_request&& request) {
  impl_->save(source, std::move(request));
}

HOOKLINE_INLINE bool checkpoint_store::check_frozen_source(detail::state_source source) {
  return impl_->check_frozen(source);
}

}  // namespace hookline
