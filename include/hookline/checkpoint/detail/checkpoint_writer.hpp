#pragma once

#include <hookline/checkpoint/detail/file_names.hpp>
#include <hookline/checkpoint/detail/frozen_files.hpp>
#include <hookline/checkpoint/detail/held_directory.hpp>
#include <hookline/checkpoint/detail/pruning.hpp>
#include <hookline/checkpoint/detail/unmarked.hpp>
#include <hookline/checkpoint/detail/write_entries.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/detail/retry.hpp>
#include <hookline/support/log.hpp>
#include <hookline/support/os/path.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace hookline::detail {

/// All of one save but its entries.
struct save_plan {
  checkpoint_metadata metadata{};
  std::int64_t rollback_depth = 0;
  std::function<void()> before_publish{};
  std::function<void(const std::filesystem::path&)> after_publish{};
  std::shared_ptr<const tensor_file> frozen{};  ///< The file that `metadata` names.
};

/// Writes checkpoints into a directory that it holds, and prunes it. It is used from one thread at a time.
class checkpoint_writer {
 public:
  checkpoint_writer(const std::filesystem::path& directory, const store_options& options)
      : options_{options}, directory_{directory, options} {}

  /// Clears what killed saves left behind, and returns the directory's highest step.
  [[nodiscard]] std::optional<std::int64_t> start() {
    std::vector<std::int64_t> steps;
    retry(options_.retry_final_for, [&] { steps = clear_leftovers(); });
    retry(options_.retry_final_for, [&] { find_newest(steps); });
    return steps.empty() ? std::nullopt : std::optional{*std::max_element(steps.begin(), steps.end())};
  }

  /// Any thread may ask.
  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return directory_.path(); }

  /// The metadata of the newest checkpoint, without its settings.
  [[nodiscard]] const std::optional<checkpoint_metadata>& newest() const noexcept { return newest_; }

  /// Makes `directory()` one that this job holds.
  void hold() {
    if (!directory_.hold(newest_ ? newest_->step : std::nullopt)) return;
    checkpoints_.clear();
    may_have_leftovers_ = true;
  }

  /// Whether the newest checkpoint went with a directory that was deleted or taken over.
  [[nodiscard]] bool has_lost_newest() noexcept {
    try {
      if (!newest_ || directory_.is_held()) return false;
      retry(options_.retry_final_for, [this] { hold(); });
      return latest_step(directory()) != newest_->step;
    } catch (const std::exception&) {
      return false;  // The checkpoint was durable, and a disk that fails afterwards says nothing against that.
    }
  }

  /// Refuses a step below the newest. A damaged checkpoint is neither in the way nor replaced: it is set aside.
  void require_newest(std::int64_t step) {
    hold();
    auto steps = list_steps(directory());
    for (auto left = steps.size(); left > 0 && steps[left - 1] >= step; --left) {
      if (const auto found = steps[left - 1]; !set_aside_if_damaged(found) && found > step) {
        fail("cannot save step {}: '{}' already holds step {}; resume from it, or use another directory", step,
             path_text(directory()), found);
      }
    }
    find_newest(std::move(steps));
  }

  /// Makes one try at a save, and prunes only if it succeeds. Given a step, it refuses a NaN.
  std::filesystem::path write(std::span<const state_entry> entries, const save_plan& plan,
                              std::optional<std::int64_t> checked_step) {
    for (int moves_left = 2;; --moves_left) {
      hold();
      try {
        publish(entries, plan, checked_step);
        break;
      } catch (const io_error&) {
        may_have_leftovers_ = true;
        if (moves_left == 0 || !is_known_lost()) throw;
      }
    }
    newest_ = plan.metadata;
    newest_->settings.clear();
    try {
      if (may_have_leftovers_ && directory_.is_held()) clear_leftovers();
      if (options_.max_to_keep != 0) prune(plan.rollback_depth);
    } catch (const io_error& failure) {
      log_warning("old checkpoints were not pruned: {}", failure.what());
    }
    return checkpoint_path(directory(), *plan.metadata.step);
  }

  void release() noexcept { directory_.release(); }

 private:
  /// Returns the steps of the checkpoints that it saw on the way, in no order.
  std::vector<std::int64_t> clear_leftovers() {
    std::vector<std::int64_t> steps;
    for (const auto& name : names_in(directory())) {
      const auto unfinished = atomic_file::target_of_leftover(name);
      has_frozen_files_ |= is_frozen_name(name);
      if (unfinished && (step_in(*unfinished) || is_frozen_name(*unfinished)))
        discard_file(directory() / as_path(name));
      if (const auto step = step_in(name)) steps.push_back(*step);
    }
    may_have_leftovers_ = false;
    return steps;
  }

  void find_newest(std::vector<std::int64_t> steps) {
    newest_.reset();
    while (!steps.empty() && !newest_) {
      const auto highest = std::max_element(steps.begin(), steps.end());
      newest_ = metadata_of_step(directory(), *highest);
      steps.erase(highest);
    }
  }

  bool set_aside_if_damaged(std::int64_t step) {
    const auto path = checkpoint_path(directory(), step);
    try {
      tensor_file{path}.verify();
      return false;
    } catch (const damaged_error& damage) {
      log_warning("{}", damage.what());
      set_aside(path);
      return true;
    }
  }

  [[nodiscard]] bool is_known_lost() {
    try {
      return !directory_.is_held();
    } catch (const io_error&) {
      return false;
    }
  }

  void require_held() {
    if (!directory_.is_held()) fail_io("hold", directory(), std::make_error_code(std::errc::no_lock_available));
  }

  /// Writes a frozen file again if it has been deleted, or if the run has moved on to another directory.
  void keep_beside(const tensor_file& frozen) {
    has_frozen_files_ = true;
    const auto path = directory() / frozen.path().filename();
    if (!is_missing(path)) return;
    frozen.verify();
    write_frozen(path, frozen.entries(), std::nullopt);
    frozen.release();
  }

  void publish(std::span<const state_entry> entries, const save_plan& plan, std::optional<std::int64_t> checked_step) {
    if (plan.frozen) keep_beside(*plan.frozen);
    atomic_file out{checkpoint_path(directory(), *plan.metadata.step)};
    write_entries(out, entries, as_text_map(plan.metadata), checked_step, plan.metadata.frozen_file);
    if (plan.before_publish) plan.before_publish();
    while (!checkpoints_.empty() && checkpoints_.back().step >= plan.metadata.step) checkpoints_.pop_back();
    require_held();
    out.publish();
  }

  /// The new checkpoint is safe by now, so a file that cannot be deleted is only worth a warning.
  void prune(std::int64_t rollback_depth) {
    checkpoints_.push_back(*newest_);
    std::string unread;
    checkpoints_ = list_metadata(directory(), std::move(checkpoints_), &unread);
    if (!unread.empty()) {
      log_warning("a checkpoint was not considered for pruning: {}", unread);
    } else if (const auto count = settle_unmarked(checkpoints_, options_); count > 0) {
      log_info(
          "{} checkpoints in '{}' are of an earlier release, and may have been saved for good; they are not pruned",
          count, path_text(directory()));
    }
    const auto steps = steps_to_prune(checkpoints_, options_, rollback_depth);
    for (const auto step : steps) {
      if (step != newest_->step) remove(checkpoint_path(directory(), step));
    }
    if (!has_frozen_files_) return;
    auto kept = checkpoints_;
    std::erase_if(kept, [&](const auto& one) { return std::binary_search(steps.begin(), steps.end(), *one.step); });
    for (const auto& name : unused_frozen_files(directory(), kept)) remove(directory() / name);
  }

  void remove(const std::filesystem::path& path) {
    require_held();
    if (const auto cause = remove_file(path)) log_warning("cannot delete '{}': {}", path_text(path), cause.message());
  }

  const store_options& options_;
  held_directory directory_;
  std::vector<checkpoint_metadata> checkpoints_;
  std::optional<checkpoint_metadata> newest_;
  bool may_have_leftovers_ = false;
  bool has_frozen_files_ = false;
};

}  // namespace hookline::detail
