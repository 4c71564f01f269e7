#pragma once

#include <hookline/checkpoint/restore.hpp>
#include <hookline/checkpoint/store.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace hookline {

/// A run's checkpoints: it restores the newest, begins a save, and waits for it. A saver makes one, and passes it to
/// `session.save_with`. Until it is opened it only restores. When the disk fails it warns and tries again, within the
/// limits of its options.
class checkpointer {
 public:
  /// One that has no directory.
  checkpointer() noexcept;

  /// It does not touch the directory yet.
  explicit checkpointer(std::filesystem::path directory, store_options options = {});

  checkpointer(const checkpointer&) = delete;
  ~checkpointer();

  /// The directory as it was given.
  [[nodiscard]] const std::filesystem::path& directory() const noexcept { return directory_; }

  /// Waits for the pending saves, and returns the directory that holds this run's checkpoints. That is `directory()`,
  /// unless the working directory has changed, or the directory was moved, deleted or taken over. It must be open.
  [[nodiscard]] std::filesystem::path held_directory();

  /// Returns a path that leads where this one led when the checkpointer first met it. It is the same path, unless the
  /// working directory has changed since.
  [[nodiscard]] std::filesystem::path resolve(const std::filesystem::path& directory);

  /// Creates and locks the directory. `on_failure` is called on the writing thread when a save has failed for good.
  void open(std::function<void()> on_failure = {});

  /// Whether it has been opened, and not closed since.
  [[nodiscard]] bool is_open() const noexcept;

  /// Restores the newest checkpoint of its own directory, if it is open. With none there it tries `other_directory`,
  /// unless that is empty. It returns nothing if neither has one.
  std::optional<restored> restore(state_ref target, const std::filesystem::path& other_directory = {},
                                  restore_options options = {});

  /// The step that it last restored from its own directory, or began to save there.
  [[nodiscard]] std::optional<std::int64_t> saved_step() const noexcept { return saved_step_; }

  /// Waits for the save before, unless that is being tried again, and begins this one. The state may change as soon as
  /// it returns. A step that is saved again keeps the scores that it had.
  void begin_save(state_ref source, save_request request);

  /// As the functions of `checkpoint_store` that have these names. One that is not open has nothing under way.
  bool finish_copy();
  [[nodiscard]] bool check_frozen(state_ref source);
  [[nodiscard]] std::optional<save_cost> last_cost() const;

  /// Says that the steps are about to begin. An `edit` that came earlier does not count as a check of its fence.
  void begin_steps() noexcept;

  /// Waits until the save that was begun is durable, and throws its error, once.
  void wait();

  /// Waits for a run's last save, and throws its error. It gives a failing disk only `retry_final_for`.
  void finish();

  /// Throws the error of a save that has failed, once, and does not wait for one that is under way.
  void rethrow_failure();

  /// Waits as `finish` does, and releases the directory whether or not that throws.
  void close();

 private:
  struct pin;

  std::filesystem::path directory_;
  std::vector<pin> pins_;
  store_options options_;
  std::unique_ptr<checkpoint_store> store_;
  std::optional<std::int64_t> saved_step_;
  std::vector<score> saved_scores_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/impl/checkpointer.ipp>
#endif
