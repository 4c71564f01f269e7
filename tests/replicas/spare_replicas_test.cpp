#include <csignal>

#include "checks.hpp"

namespace {

/// Four replicas, of which three count, and one stands still in its first step until the others reach step 12.
struct straggling {
  explicit straggling(int slow_rank) {
    plan.before_apply = [this, slow_rank](turn& now) {
      if (now.rank == slow_rank && !std::exchange(has_straggled, true)) hold_until([this] { return furthest >= 12; });
      if (interfere) interfere(now);
    };
    plan.after_apply = [this](turn& now) { furthest = std::max(furthest.load(), now.number); };
  }

  job plan{.replicas = 4, .last_step = 20, .options = {.replicas_to_aggregate = 3, .timeout = hl::seconds{30}}};
  std::function<void(turn&)> interfere;
  std::atomic<std::int64_t> furthest = 0;
  bool has_straggled = false;
};

}  // namespace

TEST_CASE("spare replicas hide a straggler, even the chief, whose stale gradient is dropped and who catches up") {
  const int slow = GENERATE(0, 3);
  straggling run{slow};
  run.plan.size = GENERATE(8, 50'000);
  std::atomic<bool> has_caught_up = false;
  run.interfere = [&](turn& now) {
    now.gradients[0] = now.is(slow, 1) ? 1e9F : 1;
    if (now.rank == slow && now.number > 1) has_caught_up = true;
    if (now.number == 15) hold_until([&] { return has_caught_up.load(); });
  };

  const auto outcomes = run_on_threads(run.plan);

  check_all_end(outcomes, 20, hl::stop_reason::step_limit);
  float expected = 1;
  for (int step = 1; step <= 20; ++step) expected -= 1 / static_cast<float>(step + 1);
  CHECK(outcomes[0].state.weights[0] == Approx(expected));
  CHECK(outcomes[slow].runs <= 9);
  for (const auto& seen : outcomes) CHECK(seen.dropped >= 1);
}

TEST_CASE("the others wait for a replica that is max_lag behind, and name it if it never comes") {
  const captured_log quiet;
  std::atomic<int> failed = 0;
  job plan{.replicas = 3, .last_step = 99};
  plan.options = {.replicas_to_aggregate = 2, .timeout = hl::seconds{1}, .max_lag = 5};
  plan.on_begin = [&](int, hl::session_control& session) { session.on_close([&] { ++failed; }); };
  plan.before_apply = [&](turn& now) { now.is(1, 1) ? hold_until([&] { return failed == 2; }) : void(); };

  const auto outcomes = run_on_threads(plan);

  check_all_fail({outcomes[0], outcomes[2]}, "rank 1 did not answer");
  CHECK(outcomes[0].state.updates == 5);
  CHECK(outcomes[1].thrown);
}

TEST_CASE("a straggler's stop, or the end of its data, ends every replica at one step") {
  const scratch_directory directory;
  const int slow = GENERATE(0, 3);
  straggling run{slow};
  run.plan.last_step = 100'000;
  run.plan.training.checkpoint_dir = directory.path();
  const auto why = GENERATE(hl::stop_reason::signal, hl::stop_reason::end_of_input);
  run.interfere = [&](turn& now) {
    if (now.rank == slow) why == hl::stop_reason::signal ? now.session.interrupt(SIGTERM) : throw hl::end_of_input{};
  };

  const auto outcomes = run_on_threads(run.plan);

  const auto step = outcomes[0].result.global_step;
  CHECK(step >= 12);
  check_all_end(outcomes, step, why);
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, step});
}

TEST_CASE("with spare replicas, a bad gradient, a wrong shape or an error fails them all") {
  straggling run{3};
  run.plan.last_step = 100'000;
  std::string expected;
  run.interfere = [&](turn& now) {
    if (now.rank != 3) return;
    if (expected == "is not finite") now.gradients[2] = not_a_number;
    if (expected == "rank 3 has the gradient as F32[9]") now.gradients.push_back(0);
    if (expected == "a bad record") throw hl::error{expected};
  };
  expected = GENERATE("is not finite", "rank 3 has the gradient as F32[9]", "a bad record");

  const auto outcomes = run_on_threads(run.plan);

  check_all_fail(outcomes, expected);
  for (const auto& seen : outcomes) CHECK_FALSE(hl::first_non_finite(seen.state.weights));
}

TEST_CASE("with spare replicas, a run saves, recovers and resumes") {
  const captured_log quiet;
  const scratch_directory directory;
  std::atomic<bool> has_failed = false;
  job plan{.replicas = 4, .last_step = 40, .options = {.replicas_to_aggregate = 2}};
  plan.training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{5}, .max_to_keep = 0};
  plan.training.recovery.first_delay = {};
  plan.before_apply = [&](turn& now) {
    if (now.number > 15 && !has_failed.exchange(true)) throw hl::recoverable_error{"the device was reset"};
  };

  check_all_end(run_on_threads(plan), 40, hl::stop_reason::step_limit);
  plan.last_step = 50;
  check_all_end(run_on_threads(plan), 50, hl::stop_reason::step_limit);
  CHECK(has_failed);
}

TEST_CASE("tokens let a fast replica fill the quorum") {
  std::atomic<std::int64_t> furthest = 0;
  job plan{.tokens = 1};
  plan.before_apply = [&](turn& now) { now.is(1, 1) ? hold_until([&] { return furthest >= 6; }) : void(); };
  plan.after_apply = [&](turn& now) { furthest = std::max(furthest.load(), now.number); };

  const auto outcomes = run_on_threads(plan);

  check_all_end(outcomes, 10, hl::stop_reason::step_limit);
  CHECK(outcomes[0].runs >= 12);
  CHECK(outcomes[1].runs <= 9);
}

TEST_CASE("a spare replica may wait for a step, and then joins with the others' state") {
  const scratch_directory directory;
  job plan{.replicas = 3, .last_step = 60, .options = {.replicas_to_aggregate = 2}};
  plan.training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{7}};
  const int waiter = GENERATE(0, 2);

  SECTION("a step that is reached") {
    plan.waiters = {{waiter, 50}};
    const auto outcomes = run_on_threads(plan);
    check_all_end(outcomes, 60, hl::stop_reason::step_limit);
    CHECK(outcomes[waiter].first_step == 51);
  }
  SECTION("one that is not") {
    plan.waiters = {{waiter, 500}};
    const auto outcomes = run_on_threads(plan);
    check_all_end(outcomes, 60, hl::stop_reason::step_limit);
    CHECK(outcomes[waiter].runs == 0);
  }
}

TEST_CASE("a waiter gives up after max_wait") {
  job plan{.last_step = 100'000, .options = {.replicas_to_aggregate = 1}, .waiters = {{1, 99'999}}};
  plan.training.max_wait = hl::seconds{1};
  plan.before_apply = [](turn&) { std::this_thread::sleep_for(std::chrono::milliseconds{1}); };

  check_all_fail(run_on_threads(plan), "waited 1 s (max_wait) for the other replicas to reach step 99999");
}

TEST_CASE("a waiter is refused where the quorum needs its replica") {
  check_all_fail(run_on_threads({.waiters = {{1, 5}}}), "rank 1 cannot wait for step 5: every update needs it");
  check_all_fail(run_on_threads({.replicas = 3, .options = {.replicas_to_aggregate = 2}, .waiters = {{1, 5}, {2, 5}}}),
                 "an update needs 2 replicas, and that leaves 1");
}
