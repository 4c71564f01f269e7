#include <hookline/support/manual_clock.hpp>

#include <mutex>
#include <set>

#include "on_each.hpp"

TEST_CASE("the chief alone publishes, prunes and writes events, and one file holds every replica's own state") {
  const scratch_directory directory;
  job plan{.replicas = 4};
  plan.training = {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{2}, .max_to_keep = 1};
  plan.after_apply = [](turn& now) { std::this_thread::sleep_for(std::chrono::milliseconds{now.rank == 2 ? 3 : 0}); };

  const auto outcomes = run_on_threads(plan);

  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{10});
  int event_files = 0;
  for (const auto& file : std::filesystem::directory_iterator{directory.path()}) {
    event_files += file.path().filename().string().starts_with("events.") ? 1 : 0;
  }
  CHECK(event_files == 1);
  const hl::tensor_file file{hl::checkpoint_path(directory.path(), 10)};
  std::map<std::string, hl::tensor_view> saved;
  for (const auto& entry : file.entries()) saved[entry.name] = entry.view;
  CHECK(saved.contains("weights"));
  for (int rank = 0; rank < 4; ++rank) {
    CHECK(hl::scalar_value(saved.at(hl::replica_prefix(rank) + "last_draw")) == outcomes[rank].state.last_draw.get());
    CHECK_FALSE(saved.contains(hl::replica_prefix(rank) + "weights"));
  }
}

TEST_CASE("the chief alone paces saves by their cost, and every replica saves a milestone on its very step") {
  const scratch_directory directory;
  hl::manual_clock chiefs_clock;
  job plan{.replicas = 3, .last_step = 30};
  plan.training = {.checkpoint_dir = directory.path(),
                   .save_checkpoint = hl::within_overhead{0.5},
                   .max_to_keep = 0,
                   .keep_checkpoint_every_steps = 25};
  plan.prepare = [&](int rank, hl::training_options& training, auto&) {
    if (rank == 0) training.clock = &chiefs_clock;
  };
  plan.before_apply = [&](turn& now) {
    while (!now.session.last_save_cost()) std::this_thread::yield();
    if (now.is(0, 10)) chiefs_clock.advance(hl::seconds{100});
  };

  check_all_end(run_on_threads(plan), 30, hl::stop_reason::step_limit);

  CHECK(saved_steps(directory.path()) == std::vector<std::int64_t>{0, 10, 25, 30});
}

TEST_CASE("a resumed run ends as an unbroken one on every replica, though only the chief sees the directory") {
  const captured_log quiet;
  const scratch_directory directory;
  job plan{.replicas = GENERATE(1, 2, 3), .last_step = 99};
  plan.options.replicas_to_aggregate = plan.replicas + GENERATE(0, 2);
  plan.batches = {{plan.replicas - 1, 12}};
  const auto unbroken = run_on_threads(plan);
  plan.prepare = [&](int rank, hl::training_options& training, auto&) {
    if (rank == 0) training.checkpoint_dir = directory.path();
  };

  plan.last_step = 3;
  check_all_end(run_on_threads(plan), 3, hl::stop_reason::step_limit);
  plan.last_step = 99;
  const auto resumed = run_on_threads(plan);

  check_same_states(resumed, unbroken);
  for (const auto& seen : resumed) CHECK(seen.first_step == 4);
}

TEST_CASE("another number of replicas is refused, unless only the shared state is asked for") {
  const captured_log quiet;
  const scratch_directory directory;
  job plan{.training = {.checkpoint_dir = directory.path()}};
  const auto saved = run_on_threads(plan);
  plan.replicas = GENERATE(1, 3);

  check_all_fail(run_on_threads(plan), fmt::format("was saved by 2 replicas, and this run has {}", plan.replicas));

  plan.training.shared_only = true;
  const auto outcomes = run_on_threads(plan);
  check_all_end(outcomes, 10, hl::stop_reason::step_limit);
  for (int rank = 0; rank < plan.replicas; ++rank) {
    CHECK(outcomes[rank].state.weights == saved[0].state.weights);
    CHECK(outcomes[rank].state.last_draw.get() == 0);
  }
}

TEST_CASE("no random stream repeats when the number of replicas changes, however often it does") {
  const captured_log log;
  const scratch_directory directory;
  std::mutex mutex;
  std::multiset<float> draws;
  job plan{.last_step = 0, .training = {.checkpoint_dir = directory.path(), .shared_only = true}};
  plan.before_apply = [&](turn& now) {
    const std::lock_guard lock{mutex};
    draws.insert(now.state.last_draw);
  };

  for (const int replicas : {3, 2, 3, 1, 2}) {
    plan.replicas = replicas;
    plan.last_step += 4;
    check_all_end(run_on_threads(plan), plan.last_step, hl::stop_reason::step_limit);
  }

  CHECK(std::set(draws.begin(), draws.end()).size() == std::size_t{4} * 11);
  CHECK_THAT(log.text(), !mentions("input"));
}

TEST_CASE("buffers resume from a checkpoint that has only the chief's, and the chief's keep their plain names") {
  const captured_log quiet;
  const scratch_directory directory;
  const auto train = [&]<class Buffer>(Buffer /*kind*/, std::int64_t last_step, float change) {
    return on_each(2, [&](hl::replica_group& group) {
      std::map<std::string, Buffer> model{{"mean", Buffer{static_cast<float>(10 + group.rank())}}};
      hl::sync_replicas_optimizer optimizer{group, [](float) {}};
      hl::monitored_session session{model, options_for(group), optimizer.make_session_run_hook(),
                                    hl::checkpoint_saver{directory.path(), hl::never}, hl::stop_at_step{last_step}};
      session.train([&](auto& step) {
        model["mean"] += change * static_cast<float>(group.rank() + 1);
        optimizer.apply_gradients(step, 1.F);
      });
      return static_cast<float>(model["mean"]);
    });
  };
  const hl::detail::marked<float, hl::detail::mark::own_copy> buffer;

  CHECK(train(0.F, 1, 0) == std::vector{10.F, 10.F});
  CHECK(train(buffer, 2, 1) == std::vector{11.F, 12.F});
  CHECK(train(buffer, 3, 1) == std::vector{12.F, 14.F});

  std::map<std::string, float> loaded{{"mean", 0}};
  hl::warm_start(hl::checkpoint_path(directory.path(), 3), loaded);
  CHECK(loaded["mean"] == 12);
}
