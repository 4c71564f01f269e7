#pragma once

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/session/coordinator.hpp>
#include <hookline/session/hook.hpp>
#include <hookline/session/hook_slot.hpp>
#include <hookline/session/horizon.hpp>
#include <hookline/session/options.hpp>
#include <hookline/session/probes.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/run_result.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <forward_list>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace hookline {

class replica_link;

/// What a hook can ask of its session, whatever the state and the writer. It belongs to the training thread, except
/// where a function says otherwise.
class session_control {
 public:
  session_control(const session_control&) = delete;

  /// The number of steps finished. Any thread may ask.
  [[nodiscard]] std::int64_t global_step() const noexcept { return global_step_.load(std::memory_order_relaxed); }
  [[nodiscard]] const session_options& options() const noexcept { return options_; }
  [[nodiscard]] bool is_chief() const noexcept { return options_.is_chief; }
  [[nodiscard]] hookline::clock& clock() const noexcept { return *options_.clock; }
  /// Each recovery makes a new one.
  [[nodiscard]] hookline::coordinator& coordinator() const noexcept { return *coordinator_; }
  /// Whether the state came from a checkpoint, at the start or at the last recovery.
  [[nodiscard]] bool was_restored() const noexcept { return was_restored_; }
  /// Everything that a checkpoint holds: the model, the session's own entries and the hooks' state.
  [[nodiscard]] const state_parts& saved_state() const noexcept { return parts_; }

  /// The step at which some hook has said that it will stop the run.
  [[nodiscard]] std::optional<std::int64_t> last_step() const noexcept { return last_step_; }
  void announce_last_step(std::int64_t step) { last_step_ = std::min(last_step_.value_or(step), step); }

  /// Ends the run at the next boundary. Any thread may call it, and so may a signal handler.
  void request_stop(stop_reason why = stop_reason::requested) noexcept {
    for (auto before = requested_stop_.load(); before < why && !requested_stop_.compare_exchange_weak(before, why);) {
    }
    wake();
  }

  /// Stops on account of a signal. Safe in its handler.
  void interrupt(int signal) noexcept {
    signal_ = signal;
    request_stop(stop_reason::signal);
  }

  /// Ends the run at the next boundary, with no further save and with exit code 1. Throwing does that too, but cuts
  /// off the later hooks and `end`.
  void fail(std::string message, stop_reason why = stop_reason::error) {
    detail::log_error("{}", message);
    if (failure_message_.empty()) failure_message_ = std::move(message);
    request_stop(std::max(why, stop_reason::error));
  }

  /// Why the run is ending, or `none`.
  [[nodiscard]] stop_reason reason() const noexcept {
    const bool coordinator_asked = coordinator_ != nullptr && !stopped_coordinator_ && coordinator_->should_stop();
    // Threads often stop the coordinator as they wind down, which must not make an interrupted run look finished.
    const auto own = requested_stop_.load();
    return own == stop_reason::none && coordinator_asked ? stop_reason::requested : own;
  }
  [[nodiscard]] bool stop_requested() const noexcept { return reason() != stop_reason::none; }

  /// Has the loop leave its quiet path at the next boundary. Any thread may call it.
  void wake() noexcept { horizon_.lower(); }

  /// Makes the calling hook due at this step as well as on its cadence, in place of the last such request.
  /// A recovery forgets it, so ask in `after_create_session`.
  void wake_at(std::int64_t step) noexcept {
    if (calling_ != nullptr) calling_->timer.wake_at(step);
  }
  /// The same for a time on `clock()`.
  void wake_at(seconds time) noexcept {
    if (calling_ != nullptr) calling_->timer.wake_at(time);
  }

  /// Makes the calling hook due on step `initial_step + 1`, as summaries and logs are unless their cadence is `never`.
  void wake_at_first_step(const cadence& usual) noexcept {
    if (!usual.is_never() && global_step() == options_.initial_step) wake_at(global_step() + 1);
  }

  /// Runs `work` as the very last thing, however the run ends: the place to let go of what `begin` took.
  void on_close(std::function<void()> work) { closers_.push_back(std::move(work)); }

  /// Runs `work` once at this boundary, after every hook and the save.
  void after_boundary(std::function<void()> work) {
    deferred_.push_back(std::move(work));
    wake_unless_at_boundary();
  }

  /// Has the session save to this directory: at a fresh start, on request and at the end. Call it in `begin`, so that
  /// the directory is locked before it is read. On a worker it only says where to restore from.
  void save_to(const std::filesystem::path& directory, store_options keeping) {
    if (options_.checkpoint_dir.empty()) options_.checkpoint_dir = directory;
    if (!is_chief()) return;
    if (store_) detail::fail("a session saves to one directory, and a second saver names '{}'", directory.native());
    keeping.on_failure = [this] { wake(); };
    store_.emplace(directory, std::move(keeping));
    store_dir_ = directory;
  }

  /// Saves at the next boundary, after every hook has run. It does nothing in a session that has no saver.
  void request_save() noexcept {
    save_requested_ = true;
    wake_unless_at_boundary();
  }
  /// The same, and the checkpoint is kept for as long as it is among the best by this score.
  void request_save(score merit) {
    scores_.push_back(std::move(merit));
    request_save();
  }

  /// Hands an evaluation's metrics to the hooks that watch them. The caller lists their keys as its `reports`.
  template <key_name... Names, class... Ts>
  void report(const keyed_values<keyed<Names, Ts>...>& metrics) {
    const std::array<detail::metric, sizeof...(Names)> plain{{{Names.view(), scalar_value(metrics[key<Names>{}])}...}};
    call_each(&detail::hook_slot::after_evaluation, std::span<const detail::metric>{plain});
  }

  /// Blocks until `checkpoint_dir` has a checkpoint of this step or a later one. Returns false if a stop comes first,
  /// and throws after `max_wait`.
  bool wait_for_checkpoint(std::int64_t step) {
    constexpr seconds poll{0.5};
    const auto deadline = clock().now() + options_.max_wait;
    while (latest_step(options_.checkpoint_dir).value_or(-1) < step) {
      if (stop_requested()) return false;
      if (clock().now() >= deadline) {
        detail::fail("waited {} s (max_wait) for the chief, and '{}' has no checkpoint of step {} or later",
                     options_.max_wait.count(), options_.checkpoint_dir.native(), step);
      }
      clock().sleep_for(std::min(poll, deadline - clock().now()));
    }
    return true;
  }

  /// Restores the newest checkpoint in a running session, for a worker that has waited for the chief.
  virtual void catch_up() = 0;

  /// Has the session start, stop, save and fail together with other replicas. Call it in `begin`.
  void join_replicas(replica_link& link) {
    if (replicas_ != nullptr)
      detail::fail("a session belongs to one group of replicas, and a second hook names another");
    replicas_ = &link;
  }
  /// Null in a session that has none.
  [[nodiscard]] replica_link* replicas() const noexcept { return replicas_; }

  /// Times a scope for the profiler, on the steps where one is due.
  trace_zone trace(std::string_view name) const { return {zone_sink_, name}; }

  // What step_context asks.

  /// Whether `step.summary()` records in the coming step, or in the one in progress.
  [[nodiscard]] bool is_recording_summaries() const noexcept { return recording_summaries_; }
  [[nodiscard]] bool some_hook_is_armed() const noexcept { return some_hook_is_armed_; }
  [[nodiscard]] const detail::hook_slot& slot_at(std::size_t place) const noexcept { return slots_[place]; }
  [[nodiscard]] const std::vector<watch_sink*>& watch_sinks() const noexcept { return watch_sinks_; }
  [[nodiscard]] bool is_watching() const noexcept { return watching_; }

 protected:
  enum class phase : std::uint8_t { ready, in_step, at_boundary, halted, closed };

  explicit session_control(session_options&& options) : options_{std::move(options)} {}
  ~session_control() = default;

  /// Marks a hook as the caller of `wake_at`, and times it, for as long as this lives.
  class [[nodiscard]] hook_call {
   public:
    hook_call(session_control& session, detail::hook_slot& slot)
        : session_{session}, outer_{std::exchange(session.calling_, &slot)}, zone_{session.zone_sink_, slot.name} {}
    hook_call(const hook_call&) = delete;
    ~hook_call() { session_.calling_ = outer_; }

   private:
    session_control& session_;
    detail::hook_slot* outer_;
    trace_zone zone_;
  };

  template <class... Arguments>
  using callback = detail::hook_slot::callback<Arguments...> detail::hook_slot::*;

  template <class... Arguments>
  void call(detail::hook_slot& slot, callback<Arguments...> which, const Arguments&... arguments) {
    if (slot.*which == nullptr) return;
    const hook_call calling{*this, slot};
    try {
      (slot.*which)(slot.hook, *this, arguments...);
    } catch (const end_of_input&) {
      if constexpr (sizeof...(Arguments) == 0) {
        if (which == &detail::hook_slot::before_run) throw;
      }
      detail::refuse_end_of_input(slot.name);
    }
  }

  template <class... Arguments>
  void call_each(callback<Arguments...> which, const Arguments&... arguments) {
    for (auto& slot : slots_) call(slot, which, arguments...);
  }

  void set_global_step(std::int64_t step) noexcept { global_step_.store(step, std::memory_order_relaxed); }

  // All that a quiet step touches.
  std::atomic<std::int64_t> global_step_ = 0;
  detail::horizon horizon_;
  phase phase_ = phase::at_boundary;
  bool some_hook_is_armed_ = false;
  bool recording_summaries_ = false;
  bool watching_ = false;
  zone_sink* zone_sink_ = nullptr;

  session_options options_;
  std::vector<detail::hook_slot> slots_;
  std::vector<watch_sink*> watch_sinks_;
  std::vector<std::function<void()>> deferred_;
  std::vector<std::function<void()>> closers_;

  std::atomic<stop_reason> requested_stop_ = stop_reason::none;
  std::atomic<int> signal_ = 0;
  std::string failure_message_;
  /// A thread that outlasts its grace period may still refer to an earlier one, so all are kept.
  std::forward_list<hookline::coordinator> coordinators_;
  hookline::coordinator* coordinator_ = nullptr;
  bool stopped_coordinator_ = false;  ///< The session itself did, so the stop is no request to end the run.

  state_parts parts_;
  bool was_restored_ = false;
  std::optional<checkpoint_store> store_;
  std::filesystem::path store_dir_;
  bool save_requested_ = false;
  std::vector<score> scores_;

  replica_link* replicas_ = nullptr;

 private:
  friend replica_link;

  void wake_unless_at_boundary() noexcept {
    if (phase_ != phase::at_boundary) wake();
  }

  detail::hook_slot* calling_ = nullptr;
  std::optional<std::int64_t> last_step_;
};

}  // namespace hookline
