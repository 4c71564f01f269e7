#pragma once

#include <hookline/replicas/detail/contribution.hpp>
#include <hookline/replicas/replica_group.hpp>
#include <hookline/replicas/replica_options.hpp>
#include <hookline/session/session.hpp>

#include <cstdint>
#include <memory>

namespace hookline {

namespace detail {
class agreement;
}  // namespace detail

/// Joins a session to its replicas. Its place among the hooks makes no difference.
class sync_replicas_hook {
 public:
  /// Has the session call its consensus before each step.
  static constexpr bool joins_replicas = true;

  /// `sync_replicas_optimizer::make_session_run_hook` makes one.
  sync_replicas_hook(replica_group& group, const replica_options& options, count num_tokens);

  void begin(session_control& session);

  /// If an earlier hook's `begin` has thrown, the other replicas must still hear of it.
  void on_error(session_control& session, const failure& /*what*/);

  // For the optimizer, which keeps a copy.

  /// Whether a copy of it is among this session's hooks.
  [[nodiscard]] bool serves(const session_control& session) const noexcept;

  /// Returns the global step that the replica has reached.
  [[nodiscard]] std::int64_t contribute(detail::contribution& given, std::int64_t number);

  [[nodiscard]] std::int64_t dropped_gradients() const noexcept;

 private:
  std::shared_ptr<detail::agreement> agreement_;
  bool has_begun_ = false;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/impl/sync_replicas_hook.ipp>
#endif
