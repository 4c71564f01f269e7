#pragma once

// One small training job that any group of replicas can run, with places for a test to interfere.

#include <hookline/hooks/global_step_waiter.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/replicas/replicas.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace hl = hookline;

struct trainee {
  BOOST_HANA_DEFINE_STRUCT(trainee, (std::vector<float>, weights), (std::int64_t, updates),
                           (hl::per_replica<std::minstd_rand>, rng), (hl::per_replica<float>, last_draw));
};

/// A replica in the middle of a step.
struct turn {
  int rank;
  std::int64_t number;
  hl::session_control& session;
  trainee& state;
  std::vector<float> gradients;
  float loss;

  [[nodiscard]] bool is(int wanted_rank, std::int64_t step) const { return rank == wanted_rank && number == step; }
};

struct job {
  int replicas = 2;
  std::int64_t last_step = 10;
  std::size_t size = 8;
  hl::replica_options options{.timeout = hl::seconds{30}};
  std::int64_t tokens = 0;
  hl::training_options training{};
  hl::on_non_finite on_nan = hl::on_non_finite::raise;
  std::map<int, std::int64_t> waiters{};
  std::map<int, std::int64_t> batches{};  ///< The ranks whose input is short.
  std::function<void(int rank, hl::training_options&, trainee&)> prepare{};
  std::function<void(int rank, hl::session_control&)> on_begin{};
  std::function<void(int rank, hl::session_control&, const trainee&)> on_create{};
  std::function<void(int rank)> on_end{};
  std::function<void(turn&)> before_apply{};
  std::function<void(turn&)> after_apply{};
};

struct outcome {
  trainee state{};
  hl::run_result result{};
  std::exception_ptr thrown{};
  std::string error{};
  std::int64_t runs = 0;  ///< Of the step function.
  std::int64_t first_step = 0;
  std::int64_t dropped = 0;
  float last_loss = 0;
};

/// It stands before the replicas' hook.
struct job_observer {
  const job* plan;
  int rank;

  void begin(hl::session_control& session) const {
    if (plan->on_begin) plan->on_begin(rank, session);
  }
  void after_create_session(auto& session, hl::coordinator& /*coord*/) const {
    if (plan->on_create) plan->on_create(rank, session, session.state());
  }
  void end(hl::session_control& /*session*/) const {
    if (plan->on_end) plan->on_end(rank);
  }
};

inline void train_replica(hl::replica_group& group, const job& plan, outcome& seen) {
  const int rank = group.rank();
  auto& state = seen.state;
  state = {std::vector<float>(plan.size, static_cast<float>(rank + 1)), 0, std::minstd_rand(rank + 1), 0.F};
  auto training = plan.training;
  training.is_chief = group.is_chief();
  if (plan.prepare) plan.prepare(rank, training, state);

  const auto descend = [&](const std::vector<float>& mean, std::int64_t step) {
    for (std::size_t i = 0; i < state.weights.size(); ++i) state.weights[i] -= mean[i] / static_cast<float>(step + 1);
    ++state.updates;
  };
  hl::sync_replicas_optimizer optimizer{group, descend, plan.options};
  auto session = hl::monitored_training_session(
      state, training, job_observer{&plan, rank},
      hl::global_step_waiter{plan.waiters.contains(rank) ? plan.waiters.at(rank) : 0}, hl::stop_at_step{plan.last_step},
      hl::nan_guard<"loss">{plan.on_nan}, optimizer.make_session_run_hook(plan.tokens));

  const std::vector<char> batches(plan.batches.contains(rank) ? plan.batches.at(rank) : 100'000);
  seen.result = session.train(batches, [&](auto& step, char /*batch*/) {
    if (seen.runs++ == 0) seen.first_step = step.number();
    turn now{rank, step.number(), step.session(), state, state.weights, static_cast<float>(rank)};
    for (float& gradient : now.gradients) {
      gradient -= state.last_draw.get() = std::uniform_real_distribution<float>{-1, 1}(state.rng);
    }
    if (plan.before_apply) plan.before_apply(now);
    optimizer.apply_gradients(step, now.gradients, now.loss);
    now.number = step.number();
    if (plan.after_apply) plan.after_apply(now);
    seen.dropped = optimizer.dropped_gradients();
    return seen.last_loss = now.loss;
  });
}

inline outcome run_replica(hl::replica_group& group, const job& plan) {
  outcome seen;
  try {
    train_replica(group, plan, seen);
  } catch (const std::exception& failure) {
    seen.thrown = std::current_exception();
    seen.error = failure.what();
  }
  return seen;
}

inline std::vector<outcome> run_on_threads(const job& plan) {
  std::vector<outcome> outcomes(plan.replicas);
  hl::thread_replicas{plan.replicas}.run(
      [&](hl::replica_group& group) { outcomes[group.rank()] = run_replica(group, plan); });
  return outcomes;
}
