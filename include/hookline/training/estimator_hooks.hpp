#pragma once

// The hooks that an estimator adds to its session.

#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/keys.hpp>

#include <cstdint>
#include <optional>
#include <type_traits>

namespace hookline {

/// At most one of the two. With neither, training goes on until the input ends or a hook stops it.
struct train_limit {
  std::optional<count> steps{};      ///< So many more steps.
  std::optional<count> max_steps{};  ///< Up to this global step.
};

namespace detail {

class stop_at_limit : public stop_after_steps {
 public:
  explicit stop_at_limit(const train_limit& limit)
      : stop_after_steps{limit.steps.value_or(1).at_least(1, "steps")}, counts_further_steps_{limit.steps.has_value()} {
    if (limit.steps && limit.max_steps) fail("give an estimator steps or max_steps, and not both");
    if (limit.max_steps) last_step_ = limit.max_steps->at_least(1, "max_steps");
  }

  [[nodiscard]] bool is_reached_by(std::int64_t step) const noexcept { return step >= last_step_; }

  void after_create_session(session_control& session, coordinator& coord) {
    if (counts_further_steps_) return stop_after_steps::after_create_session(session, coord);
    state = 0;  // An interrupted count of further steps is abandoned.
    if (last_step_ != no_step) stop_at_step{last_step_}.after_create_session(session, coord);
  }

 private:
  bool counts_further_steps_;
  std::int64_t last_step_ = no_step;
};

/// A hook on "loss" that does nothing if the step has no such output.
template <class Hook>
struct if_there_is_a_loss : Hook {
  using fetches = keys_if_present<"loss">;

  [[gnu::always_inline]] void after_run([[maybe_unused]] auto& step, [[maybe_unused]] const auto& values) {
    if constexpr (std::remove_cvref_t<decltype(values)>::contains(key<"loss">{})) Hook::after_run(step, values);
  }
};

}  // namespace detail
}  // namespace hookline
