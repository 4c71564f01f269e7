#pragma once

// The hooks that an estimator adds to its session.

#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/keys.hpp>
#include <hookline/training/train_limit.hpp>

#include <cstdint>
#include <type_traits>

namespace hookline::detail {

class stop_at_limit : public stop_after_steps {
 public:
  explicit stop_at_limit(const train_limit& limit);

  [[nodiscard]] bool is_reached_by(std::int64_t step) const noexcept { return step >= last_step_; }

  void after_create_session(session_control& session, coordinator& coord);

 private:
  bool counts_further_steps_;
  std::int64_t last_step_ = no_step;
};

/// A hook on "loss" that does nothing if the step has no such output.
template <class Hook>
struct if_there_is_a_loss : Hook {
  using fetches = keys_if_present<"loss">;

  [[HOOKLINE_ALWAYS_INLINE]] void after_run([[maybe_unused]] auto& step, [[maybe_unused]] const auto& values) {
    if constexpr (std::remove_cvref_t<decltype(values)>::contains(key<"loss">{})) Hook::after_run(step, values);
  }
};

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/training/detail/impl/estimator_hooks.ipp>
#endif
