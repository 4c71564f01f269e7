#pragma once

#include <hookline/session/consensus.hpp>

#include <cstdint>
#include <exception>
#include <span>

namespace hookline::detail {

/// The consensus of a process that has no replicas: whatever it asks for is agreed at once.
class lone_consensus final : public consensus {
 public:
  void join(const local_run& run) override;
  [[nodiscard]] replica_id id() const noexcept override { return {}; }
  [[nodiscard]] origin share_start(const origin& own, bool /*resize*/) override { return own; }

  [[nodiscard]] std::int64_t gradients_per_update() const noexcept override { return 1; }
  [[nodiscard]] bool repeats_exactly() const noexcept override { return true; }
  void begin_step() override {}
  [[nodiscard]] bool needs_more_gradients() const noexcept override { return false; }

  [[nodiscard]] decision decide(bool can_save) override;

  [[nodiscard]] state_parts gather_own_state() override;
  void end_save() override {}
  [[nodiscard]] bool is_meeting() const noexcept override { return true; }
  void report(reported_metrics metrics) override;
  void sum(std::span<double> /*numbers*/) override {}
  [[nodiscard]] bool has_stopped() const noexcept override;
  void leave() override {}
  [[nodiscard]] std::exception_ptr share_error(const std::exception_ptr& thrown) noexcept override { return thrown; }
  [[nodiscard]] bool agree_to_recover(bool is_willing) noexcept override { return is_willing; }
  [[nodiscard]] bool sit_out_until(std::int64_t /*step*/) override { return false; }
  [[nodiscard]] bool is_sitting_out() const noexcept override { return false; }
  void close(const std::exception_ptr& /*own_error*/) override {}

 private:
  const run_status* status_ = nullptr;
  local_run::listener hear_;
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/session/detail/impl/lone_consensus.ipp>
#endif
