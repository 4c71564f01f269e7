#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/detail/pruning.hpp>
#include <hookline/checkpoint/detail/thread_settings.hpp>
#include <hookline/checkpoint/detail/write_entries.hpp>
#include <hookline/checkpoint/store.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file_lock.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace hookline {

class checkpoint_store::impl {
 public:
  impl(const std::filesystem::path& directory, store_options options)
      : options_{checked(std::move(options))}, directory_{created(directory)}, lock_{directory_ / ".hookline.lock"} {
    take_lock();
    for (const auto& name : detail::names_in(directory_)) {
      const auto unfinished = detail::atomic_file::target_of_leftover(name);
      if (unfinished && detail::step_in(*unfinished)) detail::remove_file(directory_ / name);
      highest_step_ = std::max(highest_step_, detail::step_in(name));
    }
  }

  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return directory_; }

  void save(entry_lister list, save_request request) {
    wait();
    list(entries_, request.settings);
    save_listed(std::move(request));
  }

  void wait() {
    if (!lock_.is_open()) std::construct_at(&writer_);  // A forked child has the handle, and not the thread.
    if (!writer_.joinable()) return;
    writer_.join();
    if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void rethrow_failure() {
    if (has_failed_) wait();
  }

  void close() {
    std::exception_ptr thrown;
    try {
      wait();
    } catch (...) {
      thrown = std::current_exception();
    }
    lock_.release();
    copy_ = {};
    if (thrown) std::rethrow_exception(thrown);
  }

 private:
  [[nodiscard]] static store_options checked(store_options options) {
    static_cast<void>(options.max_to_keep.at_least(0, "max_to_keep"));
    if (const auto period = options.keep_every.count(); !is_finite(period) || period < 0) {
      detail::fail("keep_every must be finite and not negative, and is {} s", period);
    }
    return options;
  }

  [[nodiscard]] static std::filesystem::path created(const std::filesystem::path& directory) {
    if (directory.empty()) detail::fail("checkpoints need a directory, and its name is empty");
    detail::make_durable_directories(directory);
    return detail::pinned(directory);
  }

  /// Keeps other trainers out of the directory, where its file system has locks.
  void take_lock() {
    const auto start = std::chrono::steady_clock::now();
    while (const auto cause = lock_.try_lock()) {
      if (cause != std::errc::operation_would_block) {
        detail::log_warning("'{}' cannot be locked ({}): nothing keeps a second trainer out", directory_.native(),
                            cause.message());
        return;
      }
      if (std::chrono::steady_clock::now() - start >= options_.lock_wait) {
        detail::fail("'{}' is in use by another trainer, which holds its lock", directory_.native());
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  }

  void save_listed(save_request request) {
    if (!lock_.is_open()) {
      detail::fail("cannot save to '{}': it was closed, or this is a forked child", directory_.native());
    }
    require_newest(request.step);
    request_ = std::move(request);
    request_.replica.count = detail::file_under_rank(entries_, request_.replica);
    detail::add_thread_settings(request_.settings);
    if (!options_.in_background) return write(entries_, request_.step);
    copy_.capture(entries_, request_.step);
    writer_ = detail::new_thread("checkpoint", [this] {
      try {
        write(copy_.entries(), std::nullopt);
      } catch (...) {
        failure_ = std::current_exception();
        has_failed_ = true;
        if (options_.on_failure) options_.on_failure();
      }
    });
  }

  /// A damaged checkpoint is neither in the way nor replaced: it is set aside.
  void require_newest(std::int64_t step) {
    const bool has_saved = first_wall_time_.has_value();
    if (highest_step_ < step || (highest_step_ == step && has_saved)) return;
    for (auto steps = detail::list_steps(directory_); !steps.empty() && steps.back() >= step; steps.pop_back()) {
      if (!set_aside_if_damaged(steps.back()) && steps.back() > step) {
        detail::fail("cannot save step {}: '{}' already holds step {}; resume from it, or use another directory", step,
                     directory_.native(), steps.back());
      }
    }
    highest_step_ = step;
  }

  bool set_aside_if_damaged(std::int64_t step) {
    const auto path = checkpoint_path(directory_, step);
    try {
      tensor_file{path}.verify();
      return false;
    } catch (const damaged_error& damage) {
      detail::log_warning("{}", damage.what());
      detail::set_aside(path);
      return true;
    }
  }

  void write(std::span<const state_entry> entries, std::optional<std::int64_t> checked_step) {
    checkpoint_metadata metadata{request_.step, request_.wall_time, first_wall_time(), request_.replica.count,
                                 std::move(request_.settings)};
    metadata.is_extra = request_.is_extra;
    for (const auto& given : request_.scores) {
      if (!is_nan(given.value)) metadata.scores.push_back(given);
    }
    const auto path = checkpoint_path(directory_, request_.step);
    detail::atomic_file out{path};
    detail::write_entries(out, entries, detail::as_text_map(metadata), checked_step);
    if (request_.before_publish) request_.before_publish();
    while (!checkpoints_.empty() && checkpoints_.back().step >= metadata.step) checkpoints_.pop_back();
    out.publish();
    highest_step_ = metadata.step;
    first_wall_time_ = metadata.first_wall_time;
    if (options_.max_to_keep != 0) prune(std::move(metadata));
    if (request_.after_publish) request_.after_publish(path);
  }

  [[nodiscard]] double first_wall_time() const {
    if (first_wall_time_) return *first_wall_time_;
    for (auto steps = detail::list_steps(directory_); !steps.empty(); steps.pop_back()) {
      const auto metadata = detail::metadata_of_step(directory_, steps.back());
      if (metadata) return metadata->first_wall_time;
    }
    return request_.wall_time;
  }

  /// The new checkpoint is safe by now, so a file that cannot be deleted is only worth a warning.
  void prune(checkpoint_metadata saved) {
    saved.settings.clear();
    checkpoints_.push_back(std::move(saved));
    try {
      checkpoints_ = detail::list_metadata(directory_, std::move(checkpoints_));
      const auto last = static_cast<std::size_t>(options_.max_to_keep);
      for (const auto step : detail::steps_to_prune(checkpoints_, last, options_.keep_every.count())) {
        if (step == request_.step) continue;
        const auto path = checkpoint_path(directory_, step);
        if (const auto cause = detail::remove_file(path)) {
          detail::log_warning("cannot delete '{}': {}", path.native(), cause.message());
        }
      }
    } catch (const io_error& failure) {
      detail::log_warning("old checkpoints were not pruned: {}", failure.what());
    }
  }

  store_options options_;
  std::filesystem::path directory_;
  detail::file_lock lock_;
  std::vector<state_entry> entries_;
  std::thread writer_;
  std::atomic<bool> has_failed_ = false;

  // The writing thread has these to itself while it runs.
  snapshot copy_;
  save_request request_;
  std::vector<checkpoint_metadata> checkpoints_;
  std::optional<std::int64_t> highest_step_;
  std::optional<double> first_wall_time_;
  std::exception_ptr failure_;
};

HOOKLINE_INLINE checkpoint_store::checkpoint_store(const std::filesystem::path& directory, store_options options)
    : impl_{std::make_unique<impl>(directory, std::move(options))} {}

HOOKLINE_INLINE checkpoint_store::~checkpoint_store() {
  try {
    close();
  } catch (...) {
    detail::log_error("the last checkpoint was not saved: {}", detail::message_of(std::current_exception()));
  }
}

HOOKLINE_INLINE const std::filesystem::path& checkpoint_store::directory() const noexcept { return impl_->directory(); }

HOOKLINE_INLINE void checkpoint_store::wait() { impl_->wait(); }

HOOKLINE_INLINE void checkpoint_store::rethrow_failure() { impl_->rethrow_failure(); }

HOOKLINE_INLINE void checkpoint_store::close() { impl_->close(); }

HOOKLINE_INLINE void checkpoint_store::save_listed(entry_lister list, save_request&& request) {
  impl_->save(list, std::move(request));
}

}  // namespace hookline
