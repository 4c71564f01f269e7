#pragma once

#include <hookline/replicas/contribution.hpp>
#include <hookline/replicas/lock_step.hpp>
#include <hookline/replicas/quorum.hpp>
#include <hookline/replicas/replica_group.hpp>
#include <hookline/session/keyed_values.hpp>
#include <hookline/session/session.hpp>
#include <hookline/support/count.hpp>

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace hookline {

struct replica_options {
  /// The gradients in each update, by default one from every replica. With fewer, the first to arrive count.
  std::optional<count> replicas_to_aggregate{};
  /// How long a replica waits for another, once the run has started.
  seconds timeout = detail::default_replica_timeout;
  /// With spare replicas, the updates that one may fall behind before the others wait for it.
  count max_lag = 32;
};

/// Joins a session to its replicas. Its place among the hooks makes no difference.
class sync_replicas_hook {
 public:
  explicit sync_replicas_hook(std::shared_ptr<detail::agreement<>> link) noexcept : link_{std::move(link)} {}

  void begin(session_control& session) {
    has_begun_ = true;
    session.join(*link_);
    if (const int rank = link_->id().rank; session.is_chief() != (rank == 0)) {
      detail::fail("rank {} has is_chief = {}; pass `.is_chief = group.is_chief()`", rank, session.is_chief());
    }
  }

  /// If an earlier hook's `begin` has thrown, the other replicas must still hear of it.
  void on_error(session_control& session, const failure& /*what*/) {
    if (!std::exchange(has_begun_, true)) session.join(*link_);
  }

 private:
  std::shared_ptr<detail::agreement<>> link_;
  bool has_begun_ = false;
};

namespace detail {

template <class IfUsed = void>
[[nodiscard]] std::shared_ptr<agreement<>> make_agreement(council<>& group, const replica_options& options,
                                                          count num_tokens) {
  const quorum_rules rules{options.replicas_to_aggregate.value_or(group.size()).at_least(1, "replicas_to_aggregate"),
                           num_tokens.at_least(0, "num_tokens"), options.max_lag.at_least(1, "max_lag")};
  if (!is_finite(options.timeout.count()) || options.timeout.count() <= 0) {
    fail("the replicas' timeout must be more than 0, and is {} s", options.timeout.count());
  }
  auto spelt = fmt::format("replicas_to_aggregate = {} and num_tokens = {}", rules.quorum, rules.tokens);
  const auto shortfall = rules.quorum - group.size();
  if (rules.tokens == 0 && shortfall >= 0) {
    return std::make_shared<lock_step<>>(group, rules.quorum, options.timeout, std::move(spelt));
  }
  if (rules.tokens < shortfall) {
    fail("{} replicas with {} tokens cannot supply {} gradients; num_tokens must be 0, or at least {}", group.size(),
         rules.tokens, rules.quorum, shortfall);
  }
  return std::make_shared<quorum<>>(group, rules, options.timeout, std::move(spelt));
}

template <class Apply, class Gradients>
concept applies = std::invocable<Apply&, const Gradients&> || std::invocable<Apply&, const Gradients&, std::int64_t>;

template <class Gradients, class Apply>
class contribution_of final : public contribution<> {
 public:
  contribution_of(Gradients& given, Apply& update, flat_gradients& flat, std::span<double> values) noexcept
      : contribution<>{flat, values}, given_{given}, update_{update} {}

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

  /// With tokens, so many times in each update a replica goes on to compute another gradient, in place of waiting.
  [[nodiscard]] sync_replicas_hook make_session_run_hook(count num_tokens = 0) {
    link_ = detail::make_agreement(group_.council(), options_, num_tokens);
    return sync_replicas_hook{link_};
  }

  /// Contributes this replica's gradients, and applies the update. Every step calls it once. The gradients, unless they
  /// are const, and the metrics are overwritten with their means.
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
  [[nodiscard]] std::int64_t dropped_gradients() const noexcept { return link_ ? link_->dropped_gradients() : 0; }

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
    if (!link_ || !link_->has_joined()) {
      detail::fail("apply_gradients needs a session that has the hook from make_session_run_hook");
    }
    [[maybe_unused]] const auto zone = step.trace("apply_gradients");
    std::array<double, sizeof...(Metrics)> values{static_cast<double>(metrics)...};
    detail::contribution_of<Gradients, Apply> given{gradients, apply_, flat_, values};
    const auto reached = link_->contribute(given, step.number());
    [[maybe_unused]] const double* mean = values.data();
    ((metrics = static_cast<Metrics>(*mean++)), ...);
    return reached;
  }

  replica_group& group_;
  Apply apply_;
  replica_options options_;
  std::shared_ptr<detail::agreement<>> link_;
  detail::flat_gradients flat_;
};

}  // namespace hookline
