#pragma once

#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/lock.hpp>
#include <hookline/checkpoint/record.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/retention.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/support/detail/thread.hpp>
#include <hookline/state/snapshot.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <utility>
#include <vector>

namespace hookline {

struct store_options {
  /// The newest checkpoints to keep. 0 keeps all.
  std::int64_t max_to_keep = 5;
  /// Also keep the first checkpoint of each such period since the run's first save. 0 is off.
  std::chrono::duration<double> keep_every{0};
  /// Copy the state and write the copy on another thread. Otherwise `save` does the writing, and needs no copy.
  bool in_background = true;
  /// Called on the background thread once its save has failed. It must not throw.
  std::function<void()> on_failure{};
  /// How long to wait for the lock, which a killed trainer holds until it is quite gone.
  std::chrono::duration<double> lock_wait{5};
};

struct save_request {
  std::int64_t step = 0;
  /// In seconds.
  double wall_time = std::chrono::duration<double>{std::chrono::system_clock::now().time_since_epoch()}.count();
  text_map settings{};
  std::vector<score> scores{};
  /// Called on the thread that writes, when the data is on disk and has no name yet. If it throws, the save fails.
  std::function<void()> before_publish{};
  /// Called on the thread that writes, when the checkpoint is durable and the directory is pruned.
  std::function<void(const std::filesystem::path&)> after_publish{};
  /// Whose the state's per_replica members are. The other replicas' come as parts under replica_prefix.
  replica_id replica{};
};

/// Saves numbered checkpoints into one directory, which it locks and prunes. It is used from one thread at a time.
class checkpoint_store {
 public:
  /// Creates the directory, takes its lock, and clears what killed saves left behind.
  explicit checkpoint_store(const std::filesystem::path& directory, store_options options = {})
      : options_{checked(std::move(options))}, directory_{created(directory)}, lock_{directory_, options_.lock_wait} {
    for (const auto& name : detail::names_in(directory_)) {
      if (detail::step_in(detail::atomic_file::target_of_leftover(name).value_or(""))) detail::remove_file(directory_ / name);
      highest_step_ = std::max(highest_step_, detail::step_in(name));
    }
  }
  checkpoint_store(const checkpoint_store&) = delete;

  /// A failure that nobody has heard of is logged.
  ~checkpoint_store() {
    try {
      close();
    } catch (...) {
      detail::log_error("the last checkpoint was not saved: {}", detail::message_of(std::current_exception()));
    }
  }

  /// Absolute, so that a change of the working directory does not move it.
  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return directory_; }

  /// Waits for the save before, and throws its error. Then it refuses a NaN with a non_finite_error, and a step below
  /// the directory's newest, which a resume would never find. The state may be changed as soon as this returns.
  template <class State>
  void save(const State& source, save_request request) {
    wait();
    list_entries(source, entries_, &request.settings);
    save_listed(std::move(request));
  }

  /// Finishes the pending save, and throws its error, once.
  void wait() {
    if (!lock_.is_held()) std::construct_at(&writer_);  // A forked child has the handle, and not the thread.
    if (!writer_.joinable()) return;
    writer_.join();
    if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  /// Throws the error of a background save that has failed, once, and does not wait for one that is under way.
  void rethrow_failure() {
    if (has_failed_) wait();
  }

  /// Waits, and releases the lock and the copy whether or not that throws.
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
    if (options.max_to_keep < 0) detail::fail("max_to_keep must not be negative, and is {}", options.max_to_keep);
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

  void save_listed(save_request request) {
    if (!lock_.is_held())
      detail::fail("cannot save to '{}': it was closed, or this is a forked child", directory_.native());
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
    checkpoint_record record{request_.step, request_.wall_time, first_wall_time(), request_.replica.count,
                             std::move(request_.settings)};
    for (const auto& given : request_.scores) {
      if (!is_nan(given.value)) record.scores.push_back(given);
    }
    const auto path = checkpoint_path(directory_, request_.step);
    detail::atomic_file out{path};
    detail::write_entries(out, entries, detail::metadata_of(record), checked_step);
    if (request_.before_publish) request_.before_publish();
    while (!records_.empty() && records_.back().step >= record.step) records_.pop_back();
    out.publish();
    highest_step_ = record.step;
    first_wall_time_ = record.first_wall_time;
    if (options_.max_to_keep != 0) prune(std::move(record));
    if (request_.after_publish) request_.after_publish(path);
  }

  [[nodiscard]] double first_wall_time() const {
    if (first_wall_time_) return *first_wall_time_;
    for (auto steps = detail::list_steps(directory_); !steps.empty(); steps.pop_back()) {
      const auto record = detail::read_record(directory_, steps.back());
      if (record) return record->first_wall_time;
    }
    return request_.wall_time;
  }

  /// The new checkpoint is safe by now, so a file that cannot be deleted is only worth a warning.
  void prune(checkpoint_record saved) {
    saved.settings.clear();
    records_.push_back(std::move(saved));
    try {
      records_ = detail::read_records(directory_, std::move(records_));
      const auto last = static_cast<std::size_t>(options_.max_to_keep);
      for (const auto step : detail::steps_to_prune(records_, last, options_.keep_every.count())) {
        const auto path = checkpoint_path(directory_, step);
        if (step == request_.step || ::unlink(path.c_str()) == 0 || errno == ENOENT) continue;
        detail::log_warning("cannot delete '{}': {}", path.native(), std::generic_category().message(errno));
      }
    } catch (const io_error& failure) {
      detail::log_warning("old checkpoints were not pruned: {}", failure.what());
    }
  }

  store_options options_;
  std::filesystem::path directory_;
  detail::directory_lock lock_;
  std::vector<state_entry> entries_;
  std::thread writer_;
  std::atomic<bool> has_failed_ = false;

  // The writing thread has these to itself while it runs.
  snapshot copy_;
  save_request request_;
  std::vector<checkpoint_record> records_;
  std::optional<std::int64_t> highest_step_;
  std::optional<double> first_wall_time_;
  std::exception_ptr failure_;
};

}  // namespace hookline
