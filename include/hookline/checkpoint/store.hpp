#pragma once

#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/checkpoint/save_cost.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/text.hpp>
#include <hookline/tensor/scan.hpp>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace hookline {

class checkpointer;

/// What one save adds to the state, and whom it tells.
struct save_request {
  std::int64_t step = 0;
  /// When the checkpoint counts as saved, in seconds since 1970.
  double wall_time = seconds{std::chrono::system_clock::now().time_since_epoch()}.count();
  /// A resume warns of each of these that has another value then.
  text_map settings{};
  /// The checkpoint is kept for as long as it is among the best by one of these.
  std::vector<score> scores{};
  /// Called on the thread that writes, when the data is on disk and has no name yet. If it throws, the save fails.
  std::function<void()> before_publish{};
  /// Called on the thread that writes, when the checkpoint is durable and the directory is pruned.
  std::function<void(const std::filesystem::path&)> after_publish{};
  /// The replica that owns the state's per_replica members. Give the others' as parts under replica_prefix.
  replica_id replica{};
  /// Whether it is saved only because the run is stopping, so that an unbroken run would not have it.
  bool is_extra = false;
  /// The newest checkpoints that are not extra to keep, whatever `max_to_keep` says, so that a roll-back can reach
  /// them.
  std::int64_t rollback_depth = 0;
  /// The time on a clock that never jumps. With it, `keep_every` counts truly whatever the wall clock does.
  std::optional<seconds> steady_time{};
  /// The time that the caller has spent on this save already, which counts towards its cost.
  seconds time_spent{0};
};

/// Saves numbered checkpoints into one directory, which it locks and prunes. It is used from one thread at a time.
class checkpoint_store {
 public:
  /// Creates the directory, takes its lock, and clears what killed saves left behind.
  explicit checkpoint_store(const std::filesystem::path& directory, store_options options = {});
  checkpoint_store(const checkpoint_store&) = delete;

  /// Closes the store, and logs the error of a save that no call has thrown.
  ~checkpoint_store();

  /// Returns the directory as an absolute path, which a change of the working directory does not move. If the
  /// directory is moved, deleted or taken over, the next save chooses another, and logs it.
  [[nodiscard]] const std::filesystem::path& directory() const noexcept;

  /// Waits for the save before, and throws its error. Then it refuses a NaN with a non_finite_error, and a step below
  /// the directory's newest, which a resume would never find. The state may be changed as soon as this returns.
  /// A NaN in a fenced member may be found only later, and is then the error of this save.
  template <class State>
  void save(const State& source, save_request request) {
    save_source(detail::state_source::of(source), std::move(request));
  }

  /// Waits until the last save has copied its fenced members, and throws if they held a NaN. It returns false if that
  /// save is discarded, because one of them was written meanwhile.
  bool finish_copy();

  /// Reads all of the state's frozen members, and returns false if the last save has other values for them. Then the
  /// step should be saved again. A save itself reads only a slice of them.
  template <class State>
  [[nodiscard]] bool check_frozen(const State& source) {
    return check_frozen_source(detail::state_source::of(source));
  }

  /// What the last save has cost, or nothing while it is under way, so that another would have to wait for it.
  [[nodiscard]] std::optional<save_cost> last_cost() const;

  /// Waits for the pending save, and throws if it failed or was discarded. An error is thrown only once.
  void wait();

  /// Throws the error of a background save that has failed, once, and does not wait for one that is under way.
  void rethrow_failure();

  /// Calls `wait`, and releases the lock and the copy of the state whether or not that throws.
  void close();

 private:
  class impl;
  friend checkpointer;

  /// A session's store, which tries again when the disk fails.
  checkpoint_store(const std::filesystem::path& directory, store_options options, bool tries_again);

  /// Waits for the pending saves, for as long as a final save may take. If the last went with its directory, it is
  /// saved again.
  void finish();

  /// Waits for the pending saves, and returns a directory that the store holds.
  const std::filesystem::path& held_directory();

  /// Writes the newest checkpoint's frozen file again if it is lost or damaged, and the state has its values.
  void mend_frozen(detail::state_source source);

  void begin_steps() noexcept;

  void save_source(detail::state_source source, save_request&& request);
  bool check_frozen_source(detail::state_source source);

  std::unique_ptr<impl> impl_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/store.ipp>
#endif
