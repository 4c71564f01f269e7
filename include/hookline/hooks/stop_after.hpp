#pragma once

#include <hookline/session/session.hpp>

namespace hookline {

/// Saves and stops once this launch has lasted so long, with exit code 75.
class stop_after {
 public:
  static constexpr never_t cadence{};

  explicit constexpr stop_after(seconds limit) : limit_{every{limit}.period()} {}

  void begin(session_control& session);
  void after_create_session(session_control& session, coordinator& /*coord*/) const;
  static void between_runs(session_control& session);

 private:
  seconds limit_;
  seconds deadline_ = forever;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/impl/stop_after.ipp>
#endif
