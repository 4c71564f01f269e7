#include <hookline/hooks/stop_after.hpp>
#include <hookline/support/manual_clock.hpp>

#include <csignal>
#include <stdexcept>

#include "checks.hpp"

TEST_CASE("every replica has the chief's state before any hook sees it, and keeps its own") {
  std::vector<trainee> at_start(3);
  job plan{.replicas = 3, .last_step = 7, .training = {.initial_step = 7}};
  plan.prepare = [](int rank, hl::training_options& training, trainee& state) {
    training.initial_step = rank == 0 ? 7 : 0;
    training.initialise = [rank, &state] {
      state.updates = 7 + rank;
      state.last_draw = static_cast<float>(rank);
    };
  };
  plan.on_create = [&](int rank, auto&, const trainee& state) { at_start[rank] = state; };

  check_all_end(run_on_threads(plan), 7, hl::stop_reason::step_limit);

  for (int rank = 0; rank < 3; ++rank) {
    CHECK(at_start[rank].weights == std::vector<float>(8, 1));
    CHECK(at_start[rank].rng.get() == std::minstd_rand(rank + 1));
    CHECK(at_start[rank].last_draw.get() == static_cast<float>(rank));
  }
}

TEST_CASE("a replica whose model does not fit the chief's fails them all") {
  const job plan{.prepare = [](int rank, auto&, trainee& state) { state.weights.resize(8 + rank); }};

  check_all_fail(run_on_threads(plan), "weights: expected F32[9], found F32[8]");
}

TEST_CASE("with uneven data, all end after the last step that every replica could take") {
  const scratch_directory directory;
  const job plan{.last_step = 99, .training = {.checkpoint_dir = directory.path()}, .batches = {{0, 10}, {1, 7}}};

  check_all_end(run_on_threads(plan), 7, hl::stop_reason::end_of_input);
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 7});
}

TEST_CASE("a request on one replica stops them all at one step, which is saved") {
  const scratch_directory directory;
  const int rank = GENERATE(0, 2);
  const bool is_late = GENERATE(false, true);
  job plan{.replicas = 3, .training = {.checkpoint_dir = directory.path()}};
  auto& when = is_late ? plan.after_apply : plan.before_apply;
  const std::int64_t step = is_late ? 5 : 4;

  SECTION("a stop") {
    when = [&](turn& now) { now.is(rank, 4) ? now.session.request_stop() : void(); };
    check_all_end(run_on_threads(plan), step, hl::stop_reason::requested);
  }
  SECTION("the coordinator's stop") {
    when = [&](turn& now) { now.is(rank, 4) ? now.session.coordinator().request_stop() : void(); };
    check_all_end(run_on_threads(plan), step, hl::stop_reason::requested);
  }
  SECTION("a signal") {
    when = [&](turn& now) { now.is(rank, 4) ? now.session.interrupt(SIGTERM) : void(); };
    const auto outcomes = run_on_threads(plan);
    check_all_end(outcomes, step, hl::stop_reason::signal);
    for (const auto& seen : outcomes) CHECK(seen.result.exit_code() == 128 + SIGTERM);
  }
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, step});
}

TEST_CASE("a worker may ask for a save") {
  const scratch_directory directory;
  job plan{.training = {.checkpoint_dir = directory.path()}};
  plan.before_apply = [](turn& now) { now.is(1, 3) ? now.session.request_save() : void(); };
  plan.after_apply = [](turn& now) { now.is(1, 6) ? now.session.request_save() : void(); };

  check_all_end(run_on_threads(plan), 10, hl::stop_reason::step_limit);
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 3, 7, 10});
}

TEST_CASE("only the chief's timers count") {
  const scratch_directory directory;
  std::array<hl::run_result, 2> results;
  hl::thread_replicas{2}.run([&](hl::replica_group& group) {
    hl::manual_clock time;
    float weight = 0;
    hl::sync_replicas_optimizer optimizer{group, [&](float mean) { weight += mean; }};
    hl::monitored_session session{weight, hl::session_options{.is_chief = group.is_chief(), .clock = &time},
                                  optimizer.make_session_run_hook(), hl::stop_after{hl::seconds{9.5}},
                                  hl::checkpoint_saver{directory.path(), hl::every{hl::seconds{4}}}};
    results[group.rank()] = session.train([&](auto& step) {
      time.sleep_for(hl::seconds{group.is_chief() ? 1 : 100});
      optimizer.apply_gradients(step, 1.F);
    });
  });

  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 4, 8, 10});
  for (const auto& result : results) CHECK(result.exit_code() == 75);
}

TEST_CASE("a replica that closes its session ends the others' at that step") {
  std::array<hl::run_result, 2> results;
  std::array<float, 2> weights{};
  hl::thread_replicas{2}.run([&](hl::replica_group& group) {
    hl::sync_replicas_optimizer optimizer{group, [&](float mean) { weights[group.rank()] += mean; }};
    hl::monitored_session session{weights[group.rank()], options_for(group), optimizer.make_session_run_hook()};
    while (!session.should_stop() && (group.is_chief() || session.global_step() < 3)) {
      session.run([&](auto& step) { optimizer.apply_gradients(step, 1.F); });
    }
    results[group.rank()] = session.close();
  });

  CHECK(weights == std::array{3.F, 3.F});
  for (const auto& result : results) CHECK((result.finished() && result.global_step == 3));
}

TEST_CASE("an error on one replica ends them all, names its rank, and nothing more is saved") {
  const scratch_directory directory;
  const int rank = GENERATE(0, 1, 2);
  job plan{.replicas = 3, .training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{2}}};
  const bool is_late = GENERATE(false, true);
  (is_late ? plan.after_apply : plan.before_apply) = [&](turn& now) {
    if (now.is(rank, 4)) throw std::range_error{"a bad record"};
  };

  const auto outcomes = run_on_threads(plan);

  CHECK(hl::detail::holds<std::range_error>(outcomes[rank].thrown));
  CHECK(outcomes[(rank + 1) % 3].error == fmt::format("rank {}: a bad record", rank));
  for (const auto& seen : outcomes) CHECK(seen.state.updates == (is_late ? 4 : 3));
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 2});
}

TEST_CASE("an error before the replicas' hook has begun, or in an end, reaches every replica") {
  job plan{.replicas = 3};
  const auto fail_on_1 = [](int rank, auto&...) { rank == 1 ? throw hl::error{"no such file"} : void(); };
  SECTION("begin") { plan.on_begin = fail_on_1; }
  SECTION("end") { plan.on_end = fail_on_1; }

  check_all_fail(run_on_threads(plan), "no such file");
}

TEST_CASE("a replica that stalls is named, even by those that wait for it at second hand") {
  const captured_log quiet;
  std::atomic<int> failed = 0;
  job plan{.replicas = 4, .options = {.timeout = hl::seconds{1}}};
  plan.on_begin = [&](int, hl::session_control& session) { session.on_close([&] { ++failed; }); };
  plan.before_apply = [&](turn& now) { now.is(3, 5) ? hold_until([&] { return failed == 3; }) : void(); };

  const auto outcomes = run_on_threads(plan);

  check_all_fail({outcomes.begin(), outcomes.end() - 1}, "rank 3 did not answer within 1 s (timeout)");
  CHECK(outcomes[3].thrown);
}

TEST_CASE("a worker gives up on a chief that never starts after max_wait") {
  const captured_log quiet;
  std::atomic<bool> gave_up = false;
  const auto replica = [&](hl::replica_group& group) {
    if (group.is_chief()) return hold_until([&] { return gave_up.load(); });
    const auto seen = run_replica(group, {.training = {.max_wait = hl::seconds{0.05}}});
    gave_up = true;
    std::rethrow_exception(seen.thrown);
  };

  CHECK_THROWS_WITH(hl::thread_replicas{2}.run(replica), "rank 0 did not answer within 0.05 s (max_wait)");
}

TEST_CASE("a thread that ends outside its session fails the others at once, and its error is the one thrown") {
  const captured_log quiet;
  std::string chiefs_error;
  const auto replica = [&](hl::replica_group& group) {
    if (group.rank() == 2) throw std::range_error{"no data"};
    const auto seen = run_replica(group, {});
    if (group.is_chief()) chiefs_error = seen.error;
    std::rethrow_exception(seen.thrown);
  };

  CHECK_THROWS_AS(hl::thread_replicas{3}.run(replica), std::range_error);
  CHECK_THAT(chiefs_error, mentions("rank 2 has left"));
}

TEST_CASE("a gradient that is not finite on one replica reaches no weights and no checkpoint") {
  const scratch_directory directory;
  const std::size_t size = GENERATE(8, 20'001);
  const float bad = GENERATE(float{not_a_number}, -std::numeric_limits<float>::infinity());
  const int rank = GENERATE(0, 1, 3, 4);
  job plan{.replicas = 5, .size = size};
  plan.training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{1}};
  plan.before_apply = [&](turn& now) { now.gradients[size * (rank + 1) / 5 - 1] = now.is(rank, 3) ? bad : 0; };

  const auto outcomes = run_on_threads(plan);

  check_all_fail(outcomes, fmt::format("is not finite at step 3 on rank {}", rank));
  for (const auto& seen : outcomes) {
    CHECK(hl::detail::holds<hl::non_finite_error>(seen.thrown));
    CHECK(seen.state.updates == 2);
    CHECK((seen.state.weights == outcomes[0].state.weights));
  }
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 1, 2});
}

TEST_CASE("finite gradients whose sum is not reach no weights either") {
  job plan{.size = static_cast<std::size_t>(GENERATE(8, 20'001))};
  plan.before_apply = [](turn& now) { now.gradients[5] = 3e38F; };

  for (const auto& seen : run_on_threads(plan)) {
    CHECK(hl::detail::holds<hl::non_finite_error>(seen.thrown));
    CHECK(seen.state.updates == 0);
  }
}

TEST_CASE("all replicas take the guard's action on a NaN that one of them sees") {
  const captured_log quiet;
  const scratch_directory directory;
  const std::int64_t step = GENERATE(5, 6);
  const bool in_gradient_too = GENERATE(false, true);
  std::atomic<bool> has_struck = false;
  job plan{.training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{3}}};
  plan.training.recovery.first_delay = {};
  plan.before_apply = [&](turn& now) {
    if (now.is(1, step) && in_gradient_too && !has_struck) now.gradients[0] = not_a_number;
  };
  plan.after_apply = [&](turn& now) {
    if (now.is(1, step) && !has_struck.exchange(true)) now.loss = not_a_number;
  };

  SECTION("raise") {
    for (const auto& seen : run_on_threads(plan)) CHECK(hl::detail::holds<hl::non_finite_error>(seen.thrown));
    CHECK(saved_steps(directory.path()).back() == 3);
  }
  SECTION("stop") {
    plan.on_nan = hl::on_non_finite::stop;
    for (const auto& seen : run_on_threads(plan)) {
      CHECK(seen.result.reason == hl::stop_reason::non_finite);
      CHECK(seen.result.global_step == step);
      CHECK_THAT(seen.result.message, mentions("'loss' is not finite"));
    }
    CHECK(saved_steps(directory.path()).back() == 3);
  }
  SECTION("roll back") {
    plan.on_nan = hl::on_non_finite::roll_back;
    check_same_states(run_on_threads(plan), run_on_threads({}));
  }
}

TEST_CASE("a NaN in a worker's own state is never saved, and fails every replica") {
  const scratch_directory directory;
  job plan{.training = {.checkpoint_dir = directory.path()}};
  plan.after_apply = [](turn& now) { now.state.last_draw = now.rank == 1 ? not_a_number : 0; };

  check_all_fail(run_on_threads(plan), "'hookline/replicas/1/last_draw' holds a NaN");
  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0});
}

TEST_CASE("all replicas recover from one's recoverable error, or none does") {
  const captured_log quiet;
  const scratch_directory directory;
  std::atomic<int> failures_left = 2;
  job plan{.replicas = 3, .training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{4}}};
  plan.training.recovery.first_delay = {};
  plan.before_apply = [&](turn& now) {
    if (now.is(2, 7) && failures_left-- > 0) throw hl::recoverable_error{"the device was reset"};
  };

  SECTION("within the limit") { check_same_states(run_on_threads(plan), run_on_threads({.replicas = 3})); }
  SECTION("past it") {
    failures_left = 99;
    check_all_fail(run_on_threads(plan), "the device was reset");
  }
  SECTION("with no checkpoint") {
    plan.training = {.recovery = plan.training.recovery};
    check_all_fail(run_on_threads(plan), "the device was reset");
  }
}
