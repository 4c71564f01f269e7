#pragma once

#include <hookline/input/shuffled_batches.hpp>
#include <hookline/session/session.hpp>

#include <cstdint>

namespace hookline {

/// Ends the run once it has read so many epochs of these batches. It counts examples, so it holds across a change of
/// the batch size. A rerun of a run that is there already takes no step.
class stop_after_epochs {
 public:
  static constexpr never_t cadence{};

  stop_after_epochs(const shuffled_batches& batches, count epochs);

  void after_create_session(session_control& session, coordinator& /*coord*/) const;

  static void between_runs(session_control& session);

 private:
  input_order order_;
  std::int64_t epochs_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/input/impl/stop_after_epochs.ipp>
#endif
