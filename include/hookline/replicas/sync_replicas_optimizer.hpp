#pragma once

#include <hookline/replicas/detail/contribution.hpp>
#include <hookline/replicas/sync_replicas_hook.hpp>
#include <hookline/session/owned.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

namespace detail {

template <class Apply, class Gradients>
concept applies = std::invocable<Apply&, const Gradients&> || std::invocable<Apply&, const Gradients&, std::int64_t>;

template <class Gradients, class Apply>
class contribution_of final : public contribution {
 public:
  contribution_of(Gradients& given, Apply& update, flat_gradients& flat, std::span<double> values) noexcept
      : contribution{flat, values}, given_{given}, update_{update} {}

  void flatten() override { gradients.assign(given_); }

  void apply([[maybe_unused]] std::int64_t step) override {
    gradients.write_back();
    if constexpr (std::invocable<Apply&, const Gradients&, std::int64_t>) {
      update_(std::as_const(given_), step);
    } else {
      update_(std::as_const(given_));
    }
  }

 private:
  [[nodiscard]] std::vector<state_entry> entries() const override { return entries_of(given_); }

  Gradients& given_;
  Apply& update_;
};

}  // namespace detail

/// Averages the replicas' gradients, and has each of them call `apply(mean)` or `apply(mean, step)` with the same bits.
/// The group must outlive it and its session.
template <class Apply>
class sync_replicas_optimizer {
 public:
  sync_replicas_optimizer(replica_group& group, Apply apply, replica_options options = {})
      : group_{group}, apply_{std::move(apply)}, options_{options} {}
  sync_replicas_optimizer(const sync_replicas_optimizer&) = delete;

  /// The hook that the session needs. With tokens, so many times in each update a replica goes on to compute another
  /// gradient, in place of waiting.
  [[nodiscard]] sync_replicas_hook make_session_run_hook(count num_tokens = 0) {
    return hook_.emplace(group_, options_, num_tokens);
  }

  /// Contributes this replica's gradients, and applies the update. Every step calls it once. The gradients, unless they
  /// are const, and the metrics are overwritten with their means, in which each part counts by its size.
  ///
  /// `step.number()` is then the global step reached: one less if the update needs more gradients, and more if this
  /// replica has caught up.
  template <class Step, state Gradients, std::floating_point... Metrics>
  void apply_gradients(Step& step, Gradients&& gradients, Metrics&... metrics) {
    using given = std::remove_reference_t<Gradients>;
    if constexpr (!needs_copy<given>()) {
      step.jump_to(contribute(step, gradients, metrics...));
    } else {
      auto copy = to_owned(gradients);
      step.jump_to(contribute(step, copy, metrics...));
    }
  }

  /// The gradients that came too late to count, from all replicas, up to the last update here.
  [[nodiscard]] std::int64_t dropped_gradients() const noexcept { return hook_ ? hook_->dropped_gradients() : 0; }

 private:
  template <class Gradients>
  [[nodiscard]] static consteval bool needs_copy() {
    return std::is_const_v<Gradients> || detail::read_only_tensor<Gradients>;
  }

  template <class Step, class Gradients, class... Metrics>
  [[nodiscard]] std::int64_t contribute(Step& step, Gradients& gradients, Metrics&... metrics) {
    static_assert(detail::applies<Apply, Gradients>,
                  "hookline: the optimizer's function cannot take these gradients; declare it as (const auto& mean) or "
                  "(const auto& mean, std::int64_t step)");
    if (!hook_ || !hook_->serves(step.session())) {
      detail::fail("apply_gradients needs a session that has the hook from make_session_run_hook");
    }
    [[maybe_unused]] const auto zone = step.trace("apply_gradients");
    std::array<double, sizeof...(Metrics)> values{static_cast<double>(metrics)...};
    detail::contribution_of<Gradients, Apply> given{gradients, apply_, flat_, values};
    given.has_feeds = !std::remove_cvref_t<decltype(step.feeds())>::key_set::names.empty();
    const auto reached = hook_->contribute(given, step.number());
    [[maybe_unused]] const double* mean = values.data();
    ((metrics = static_cast<Metrics>(*mean++)), ...);
    return reached;
  }

  replica_group& group_;
  Apply apply_;
  replica_options options_;
  std::optional<sync_replicas_hook> hook_;
  detail::flat_gradients flat_;
};

}  // namespace hookline
