#include <random>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct tally {
  std::int64_t state = 0;
  void after_run(auto& /*step*/, const auto& /*values*/) { ++state; }
};

struct named_tally : tally {
  std::string state_name;
};

TEST_CASE("a hook's state is saved as of the end of the step, wherever the saver stands") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  hl::monitored_session first{model, hl::checkpoint_saver{directory.path(), hl::every_steps{3}}, tally{}};
  CHECK_THROWS(first.train([&] {
    if (++model.weight == 5) throw std::runtime_error{"crash"};
  }));

  hl::monitored_session second{model, tally{}, hl::checkpoint_saver{directory.path()}};
  CHECK(second.global_step() == 3);
  CHECK(second.hook<0>().state == 3);
  CHECK(hl::tensor_file{hl::checkpoint_path(directory.path(), 3)}.find("hookline/hooks/tally") != nullptr);
}

TEST_CASE("hooks' state goes by name: an added one starts fresh and a removed one is skipped, each with a notice") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  const auto launch = [&](const named_tally& a, const named_tally& b, int last) {
    hl::monitored_session session{model, a, b, hl::checkpoint_saver{directory.path()}, hl::stop_at_step{last}};
    session.train([] {});
    return std::pair{session.hook<0>().state, session.hook<1>().state};
  };
  launch({{100}, "kept"}, {{}, "removed"}, 2);
  CHECK(launch({{}, "added"}, {{}, "kept"}, 3) == std::pair<std::int64_t, std::int64_t>{1, 103});
  CHECK_THAT(log.text(),
             mentions("hooks/added' is not in the checkpoint") && mentions("hooks/removed' is not in this run"));
  CHECK_THROWS_WITH(launch({{}, "twin"}, {{}, "twin"}, 4),
                    mentions("two hooks keep their state under the name 'twin'"));
}

TEST_CASE("a rerun of a finished job takes no step and writes nothing") {
  const captured_log log;
  const scratch_directory directory;
  const auto launch = [&] {
    toy model{};
    int taken = 0;
    const auto result =
        hl::monitored_training_session(model, {.checkpoint_dir = directory.path()}, hl::stop_at_step{5}).train([&] {
          return ++taken;
        });
    CHECK(result.exit_code() == 0);
    std::map<std::filesystem::path, std::string> files;
    for (const auto& file : std::filesystem::directory_iterator{directory.path()}) files[file] = read_file(file);
    return std::pair{taken, files};
  };
  const auto first = launch();
  CHECK(launch() == std::pair{0, first.second});
}

TEST_CASE("a count of further steps survives a crash, and starts anew once it was reached") {
  const captured_log log;
  const scratch_directory directory;
  const auto launch = [&](std::int64_t crash_at) {
    toy model{};
    return hl::monitored_session{model, hl::checkpoint_saver{directory.path(), hl::every_steps{2}},
                                 hl::stop_after_steps{5}}
        .train([&](auto& step) {
          if (step.number() == crash_at) throw std::runtime_error{"crash"};
        })
        .global_step;
  };
  CHECK_THROWS(launch(4));
  CHECK(launch(0) == 5);
  CHECK_THROWS(launch(9));
  CHECK(launch(0) == 10);
}

TEST_CASE("bad directories and checkpoints are refused by name, and nothing is lost") {
  const captured_log log;
  const scratch_directory directory;
  std::vector<float> model(4);
  const auto launch = [&](const std::filesystem::path& where) {
    hl::monitored_training_session<hl::null_writer>(model, {.checkpoint_dir = where}, hl::stop_at_step{2}).train([] {});
  };
  launch(directory.path());
  const auto before = read_file(hl::checkpoint_path(directory.path(), 2));

  model.resize(8);
  CHECK_THROWS_WITH(launch(directory.path()), mentions("expected F32[8], found F32[4]"));
  CHECK_THROWS_WITH(launch(directory / "ckpt-2.safetensors/below"), mentions("Not a directory"));
  CHECK(read_file(hl::checkpoint_path(directory.path(), 2)) == before);
  CHECK(saved_steps(directory.path()) == step_list{0, 2});
}

TEST_CASE("the initialiser runs only on a fresh start, and a resume reports changed settings") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  int initialised = 0;
  for (const int batch_size : {64, 128}) {
    hl::monitored_training_session<hl::null_writer>(model, {.checkpoint_dir = directory.path(),
                                                            .initialise = [&] { ++initialised; },
                                                            .settings = {{"batch_size", batch_size}}})
        .run(add_one(model));
  }
  CHECK(initialised == 1);
  CHECK_THAT(log.text(), mentions("batch_size was 64, and is now 128"));
}

TEST_CASE("a worker waits for the chief's first checkpoint, and writes nothing") {
  const captured_log log;
  const scratch_directory directory;
  struct slow_chief : hl::manual_clock {
    std::filesystem::path saves_to;
    void sleep_for(hl::seconds length) override {
      advance(length);
      if (now() == 10s) hl::checkpoint_store{saves_to}.save(toy{7}, {.step = 7});
    }
  } clock;
  clock.saves_to = directory / "run";
  toy model{};
  const auto worker = [&](hl::seconds patience) {
    return hl::monitored_training_session(model,
                                          {.is_chief = false,
                                           .checkpoint_dir = directory / "run",
                                           .summary_dir = directory / "logs",
                                           .max_wait = patience,
                                           .clock = &clock},
                                          hl::stop_at_step{9})
        .train(add_one(model));
  };
  CHECK_THROWS_WITH(worker(4s), mentions("waited 4 s (max_wait) for the chief"));
  CHECK(worker(1min).global_step == 9);
  CHECK(model.weight == 9);
  CHECK(saved_steps(directory / "run") == step_list{7});
  CHECK(!std::filesystem::exists(directory / "logs"));
}

TEST_CASE("a recoverable error is retried a bounded number of times, with a growing wait") {
  const captured_log log;
  const scratch_directory directory;
  hl::manual_clock clock;
  toy model{};
  hl::monitored_session session{model, hl::session_options{.recovery = {3, 1s}, .clock = &clock}, tally{},
                                hl::checkpoint_saver{directory.path()}, hl::stop_at_step{20}};
  int failures = 0;
  const auto failing = [&](const std::function<bool(std::int64_t)>& fails_at) {
    return session.train([&](auto& step) {
      ++model.weight;
      if (fails_at(step.number())) throw hl::recoverable_error{fmt::format("failure {}", ++failures)};
    });
  };

  SECTION("and then surfaces") {
    CHECK_THROWS_WITH(failing([](auto step) { return step == 3; }), "failure 4");
    CHECK(clock.now().count() == Approx(1 + 2 + 4));
    CHECK_THAT(log.text(), mentions("attempt 1 of 3") && mentions("attempt 3 of 3"));
  }
  SECTION("and getting further starts the count again") {
    CHECK(failing([&](auto step) { return step == 2 * (failures + 1); }).global_step == 20);
    CHECK(failures == 10);
    CHECK(model.weight == 20);
    CHECK(session.hook<0>().state == 20);
  }
  SECTION("and a stop ends the retries") {
    CHECK_THROWS_WITH(failing([&](auto) {
                        if (failures == 1) session.request_stop();
                        return true;
                      }),
                      "failure 2");
  }
}

TEST_CASE("with no checkpoint and no initialiser, a recoverable error surfaces") {
  const captured_log log;
  toy model{};
  CHECK_THROWS_WITH(hl::monitored_session{model}.train([] { throw hl::recoverable_error{"lost"}; }), "lost");
  CHECK_THAT(log.text(), mentions("cannot recover"));
}

TEST_CASE("a recoverable error from a thread brings a restore and a new coordinator") {
  struct starts_a_thread {
    int launches = 0;
    void after_create_session(hl::session_control& /*session*/, hl::coordinator& coord) {
      CHECK(!coord.should_stop());
      if (++launches > 1) return;
      coord.start_thread("flaky", [] { throw hl::recoverable_error{"flaky"}; });
      coord.wait_for_stop();
    }
  };
  const captured_log log;
  toy model{};
  hl::monitored_session session{model, hl::session_options{.initialise = [] {}, .recovery = {1, 0s}}, starts_a_thread{},
                                hl::stop_at_step{3}};
  CHECK(session.train([] {}).exit_code() == 0);
  CHECK(session.hook<0>().launches == 2);
}

struct noisy {
  BOOST_HANA_DEFINE_STRUCT(noisy, (double, sum), (std::mt19937, rng), (std::normal_distribution<double>, noise));
};

/// Changes the course of training, so that losing its state or moving its steps would show.
struct kicker {
  hl::every_steps cadence;
  noisy* model;
  double state = 1;
  void between_runs(hl::session_control& /*session*/) { model->sum *= (state += 0.125); }
};

TEST_CASE("any order of hooks, stopped at any step, resumes to the same result") {
  const captured_log log;
  const auto run = [](const std::filesystem::path& directory, unsigned seed, std::int64_t stop_at, bool crashes) {
    std::mt19937 choices{seed};
    const auto period = [&] { return hl::every_steps{1 + (choices() % 5), choices() % 3}; };
    noisy model{};
    const kicker kick{period(), &model};
    const hl::checkpoint_saver saver{directory, period()};
    const hl::stop_at_step limit{20};
    const auto train = [&](const auto&... hooks) {
      hl::monitored_session{model, hooks...}.train(
          hl::shuffled_batches{10, 3, {seed}}, [&](auto& step, const auto& batch) {
            for (const auto index : batch)
              model.sum = (model.sum / 2) + (static_cast<double>(index) * model.noise(model.rng));
            if (step.number() == stop_at && crashes) throw std::runtime_error{"crash"};
            if (step.number() == stop_at) step.request_stop();
          });
    };
    switch ((seed + stop_at) % 3) {
      case 0: train(kick, saver, limit); break;
      case 1: train(saver, limit, kick); break;
      default: train(limit, kick, saver); break;
    }
    return model.sum;
  };

  for (unsigned stop_at = 1; stop_at <= 20; ++stop_at) {
    const scratch_directory directory;
    const unsigned seed = stop_at * 7;
    INFO(stop_at);
    run(directory / "stopped", seed, stop_at, false);
    CHECK_THROWS(run(directory / "crashed", seed, stop_at, true));
    const double unbroken = run({}, seed, 0, false);
    CHECK(run(directory / "stopped", seed, 100 + stop_at, false) == unbroken);
    CHECK(run(directory / "crashed", seed, 100 + stop_at, false) == unbroken);
  }
}

TEST_CASE("verify_resume names what would break an exact resume") {
  const captured_log log;
  const auto make = [] { return noisy{}; };
  CHECK(hl::verify_resume(make, [](noisy& m, auto&) { m.sum += m.noise(m.rng); }, 7, tally{}).is_exact());

  const auto forgets_momentum = [momentum = 0.0](noisy& m, auto&) mutable { m.sum += (momentum += 1); };
  CHECK_THAT(hl::verify_resume(make, forgets_momentum, 6).difference, mentions("resumed at step 3") && mentions("sum"));

  const auto draws_for_an_output = [](noisy& m, auto& step) {
    return step.outputs("sample"_k = [&] { return m.rng(); });
  };
  CHECK_THAT(hl::verify_resume(make, draws_for_an_output, 6).difference, mentions("lazy output") && mentions("rng"));

  const auto draws_for_a_summary = [](noisy& m, auto& step) {
    step.summary().scalar("sample", [&] { return m.rng(); });
  };
  CHECK_THAT(hl::verify_resume(make, draws_for_a_summary, 6).difference, mentions("summary") && mentions("rng"));

  double outside = 0;
  CHECK_THAT(hl::verify_resume(
                 make, [&](noisy& m, auto&) { m.sum = ++outside; }, 6)
                 .difference,
             mentions("not deterministic"));
}

TEST_CASE("verify_resume accepts a hook whose state follows the summaries") {
  const captured_log log;
  const auto step = [](noisy& m, auto&) { return m.sum += 1; };
  CHECK(hl::verify_resume([] { return noisy{}; }, step, 6, hl::mean_summary<"loss">{}).difference.empty());
}

TEST_CASE("a thread's recoverable error is recovered from even if it comes in the middle of a boundary") {
  const captured_log log;
  toy model{};
  int reports = 0;
  const auto report_once = [&](hl::session_control& session) {
    if (reports++ == 0) session.coordinator().request_stop(hl::recoverable_error{"flaky"});
  };
  hl::monitored_session session{model, hl::session_options{.initialise = [] {}, .recovery = {1, 0s}},
                                hl::periodic{hl::every_steps{2}, report_once}, hl::stop_at_step{3}};
  CHECK(session.train([] {}).reason == hl::stop_reason::step_limit);
}

TEST_CASE("a recoverable error in begin is not retried") {
  struct flaky {
    static void begin() { throw hl::recoverable_error{"too early"}; }
  };
  toy model{};
  CHECK_THROWS_WITH((hl::monitored_session{model, hl::session_options{.initialise = [] {}}, flaky{}}), "too early");
}

TEST_CASE("a recovery does not go on from a torn state when the checkpoints have gone") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  hl::monitored_session session{model, hl::session_options{.recovery = {1, 0s}},
                                hl::checkpoint_saver{directory.path(), hl::never, {.in_background = false}}};
  std::filesystem::remove(hl::checkpoint_path(directory.path(), 0));
  CHECK_THROWS_WITH(session.train([] { throw hl::recoverable_error{"torn"}; }),
                    mentions("no longer holds a checkpoint"));
  CHECK(saved_steps(directory.path()).empty());
}

TEST_CASE("a step that is saved again keeps its earlier scores, across launches too") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  for (const std::string launch : {"first", "second"}) {
    hl::monitored_session session{model, hl::checkpoint_saver{directory.path()}};
    for (const char* metric : {" loss", " bleu"}) {
      session.request_save({launch + metric, 1});
      CHECK(!session.should_stop());
    }
  }
  for (const char* name : {"first loss", "first bleu", "second loss", "second bleu"}) {
    CHECK(hl::best_checkpoint(directory.path(), name).has_value());
  }
}

}  // namespace
