#pragma once

#include <hookline/checkpoint/replica_entries.hpp>
#include <hookline/session/control.hpp>
#include <hookline/state/state.hpp>

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>

namespace hookline {

/// How a session agrees with its replicas. A hook passes one to `session.join_replicas` in `begin`.
///
/// The session then never acts alone: it holds each request to stop or to save until the replicas meet. Any call that
/// waits for them may throw what another replica reports, and the session brings every error to `share_error`.
class replica_link {
 public:
  struct origin {
    std::int64_t step;
    std::filesystem::path checkpoint;  ///< Empty at a fresh start.
  };

  enum class meeting : std::uint8_t { none, without_save, with_save };

  replica_link(const replica_link&) = delete;

  [[nodiscard]] virtual replica_id id() const noexcept = 0;

  /// Called once the chief has restored or initialised. Gives the others its state, and returns its origin.
  [[nodiscard]] virtual origin share_start(const origin& own, bool resize) = 0;
  /// Called at each boundary, after the hooks. `can_save` says that this replica has a saver, and something to save.
  [[nodiscard]] virtual meeting meet(bool can_save) = 0;
  /// Follows a meeting with a save. On the chief, returns the other replicas' own state.
  [[nodiscard]] virtual state_parts gather_own_state() = 0;
  /// Stops every replica at this step, without waiting for a meeting.
  virtual void leave() = 0;
  /// Tells the others of an error, unless it came from them, and returns the one to act on.
  [[nodiscard]] virtual std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept = 0;
  /// Whether every replica is willing to recover from the error just shared.
  [[nodiscard]] virtual bool agree_to_recover(bool is_willing) noexcept = 0;
  /// Waits until every replica has closed its files. If one failed to, and this one has no error of its own, it throws.
  virtual void close(const std::exception_ptr& own_error) = 0;

  /// Whether the replicas have agreed to stop.
  [[nodiscard]] virtual bool has_stopped() const noexcept = 0;

  /// Has this replica only attend meetings until the others reach a step. It throws if they cannot do without it.
  virtual void sit_out_until(std::int64_t step) = 0;
  [[nodiscard]] virtual bool is_sitting_out() const noexcept = 0;

 protected:
  replica_link() = default;
  ~replica_link() = default;

  // What a link may know of its session, and do to it, beyond what any hook may.

  [[nodiscard]] static bool has_boundary_after(const session_control& session, std::int64_t step) noexcept {
    return session.horizon_.reached_by(step);
  }
  [[nodiscard]] static bool wants_save(const session_control& session) noexcept { return session.save_requested_; }
  [[nodiscard]] static int signal_of(const session_control& session) noexcept { return session.signal_; }
  [[nodiscard]] static std::string& failure_message_of(session_control& session) noexcept {
    return session.failure_message_;
  }
  static void set_global_step(session_control& session, std::int64_t step) noexcept { session.set_global_step(step); }
};

}  // namespace hookline
