// Evaluations and summaries at the end of a run, and evaluations that are cut short.

#include <cmath>
#include <csignal>
#include <functional>
#include <thread>

#include "counters.hpp"

namespace {

struct ending_run {
  scratch_directory scratch;
  captured_log log;
  counters model{};
  hl::cadence saves = hl::every_steps{100};
  std::function<double(std::int64_t step)> loss_at = [](std::int64_t step) { return 1.0 / static_cast<double>(step); };
  std::function<void(std::int64_t step, int batch)> in_measure = [](std::int64_t, int) {};
  std::vector<double> rates;
  step_list later_hook;

  hl::run_result launch(const char* directory, std::int64_t last_step) {
    model = {};
    const auto measure = [this](const counters& scored, int batch) {
      in_measure(scored.weights, batch);
      return hl::metrics(1, "loss"_k = loss_at(scored.weights));
    };
    return hl::monitored_training_session(
               model, {.checkpoint_dir = scratch / directory, .save_checkpoint = saves}, hl::stop_on_signal{},
               hl::evaluator{hl::every_steps{100}, model, std::array{0, 1, 2}, measure},
               hl::periodic{hl::every_steps{100}, [this] { later_hook.push_back(model.weights); }},
               hl::reduce_on_plateau<"rate", "loss">{1, hl::better::lower, {.factor = 0.5, .patience = 1}},
               hl::early_stopping<"loss">{hl::better::lower, {.patience = 9}}, hl::keep_best<"loss">{hl::better::lower},
               hl::stop_at_step{last_step})
        .train([&](auto& step) {
          rates.push_back(step["rate"_k]);
          return ++model.weights;
        });
  }

  std::string difference_between(const char* first, const char* second, std::int64_t step) {
    return hl::first_difference(hl::tensor_file{hl::checkpoint_path(scratch / first, step)}.entries(),
                                hl::tensor_file{hl::checkpoint_path(scratch / second, step)}.entries())
        .value_or("none");
  }
};

TEST_CASE_METHOD(ending_run, "the last step is evaluated, and may be the best, in a rerun too") {
  for (int launches = 0; launches < 2; ++launches) {
    CHECK(launch("run", 199).weights_step == 199);
    CHECK(model.weights == 199);
    CHECK(hl::best_checkpoint(scratch / "run", "loss")->step == 199);
    CHECK(steps_of(curve_of(scratch / "run/eval", "loss")) == step_list{100, 199});
  }
}

TEST_CASE_METHOD(ending_run, "a finished run that is extended trains as an unbroken longer one") {
  const double odd_loss = GENERATE(0.0, 9.0);
  loss_at = [=](std::int64_t step) { return step == 199 ? odd_loss : 1.0 / static_cast<double>(step % 300 + 1); };
  launch("unbroken", 500);
  const auto expected = std::exchange(rates, {});
  const auto best = model.weights;
  launch("extended", 199);
  launch("extended", 500);
  CHECK(rates == expected);
  CHECK(model.weights == best);
  CHECK(difference_between("unbroken", "extended", 500) == "none");
}

TEST_CASE_METHOD(ending_run, "a step is saved although its evaluation is cut short, and the rerun completes it") {
  launch("unbroken", 300);
  later_hook.clear();
  const std::int64_t cut_step = GENERATE(100, 200);
  if (GENERATE(false, true)) saves = hl::every_steps{1000};

  SECTION("by an error") {
    in_measure = [=](std::int64_t step, int) { step == cut_step ? throw hl::error{"no labels"} : void(); };
    CHECK_THROWS_WITH(launch("run", 300), "no labels");
  }
  SECTION("by a signal") {
    in_measure = [=](std::int64_t step, int batch) {
      if (step == cut_step) CHECK((std::raise(SIGTERM), batch) == 0);
    };
    CHECK(launch("run", 300).exit_code() == 128 + SIGTERM);
  }
  CHECK(hl::latest_step(scratch / "run") == cut_step);

  in_measure = [](std::int64_t, int) {};
  launch("run", 300);
  CHECK(difference_between("unbroken", "run", 300) == "none");
  CHECK(later_hook == step_list{100, 200, 300});
  CHECK(steps_of(curve_of(scratch / "run/eval", "loss")) == step_list{100, 200, 300});
}

TEST_CASE_METHOD(ending_run, "a save does not wait for a long evaluation, and a kill there loses nothing") {
  in_measure = [&](std::int64_t step, int batch) {
    if (step != 100 || batch != 0) return;
    for (int i = 0; i < 30'000 && hl::latest_step(scratch / "run") != 100; ++i) std::this_thread::sleep_for(1ms);
    std::filesystem::create_directory(scratch / "killed");
    std::filesystem::copy_file(hl::checkpoint_path(scratch / "run", 100), hl::checkpoint_path(scratch / "killed", 100));
  };
  launch("run", 200);
  in_measure = [](std::int64_t, int) {};
  launch("killed", 200);
  CHECK(difference_between("run", "killed", 100) == "none");
  CHECK(difference_between("run", "killed", 200) == "none");
}

TEST_CASE_METHOD(ending_run, "a run that saves nothing else saves its best, and deletes no other launch's checkpoint") {
  const bool has_earlier = GENERATE(false, true);
  if (has_earlier) hl::monitored_session{model, hl::checkpoint_saver{scratch / "run"}}.close();
  saves = hl::never;
  loss_at = [](std::int64_t step) { return std::abs(static_cast<double>(step) - 300); };
  launch("run", 450);
  CHECK(saved_steps(scratch / "run") == (has_earlier ? step_list{0, 300} : step_list{300}));
  CHECK(hl::best_checkpoint(scratch / "run", "loss")->step == 300);
}

TEST_CASE_METHOD(ending_run, "the curves end at the last step") {
  launch("run", 250);
  CHECK(steps_of(curve_of(scratch / "run", "loss")) == step_list{1, 100, 200, 250});
}

TEST_CASE("the curves end where an input of known length does") {
  const captured_log quiet;
  const auto last_point = [](auto&& batches) {
    counters model{};
    const hl::memory_writer writer;
    hl::monitored_session{model, writer, hl::summary_saver{}}.train(batches, [](auto&, auto&) { return 1; });
    return writer.scalars().back().step;
  };
  CHECK(last_point(std::vector<int>(250)) == 250);
  CHECK(last_point(hl::shuffled_batches{50, 1, {.epochs = 3}}) == 150);
}

TEST_CASE("a count of further steps is not begun anew after its last evaluation was cut short") {
  const captured_log quiet;
  const scratch_directory scratch;
  const hl::every_steps cadence{GENERATE(5, 10)};
  const bool rolls_back = GENERATE(false, true);
  const auto launch = [&](std::int64_t bad_step) {
    counters model{};
    const auto measure = [=](const counters& scored, int) {
      return scored.weights == bad_step ? throw hl::error{"no labels"} : hl::metrics(1, "loss"_k = 1);
    };
    return hl::monitored_session{
        model, hl::evaluator{cadence, model, std::array{0}, measure},
        hl::nan_guard<"loss">{rolls_back ? hl::on_non_finite::roll_back : hl::on_non_finite::raise},
        hl::checkpoint_saver{scratch.path()}, hl::stop_after_steps{25}}
        .train([&] { return ++model.weights; })
        .global_step;
  };
  for (int failures = 0; failures < 2; ++failures) CHECK_THROWS_WITH(launch(25), "no labels");
  CHECK(launch(0) == 25);
  CHECK(launch(0) == 50);
}

struct drawing {
  BOOST_HANA_DEFINE_STRUCT(drawing, (std::minstd_rand, rng), (int, calls));
};

TEST_CASE("an evaluation takes no random numbers from training, and any other change that it makes is named") {
  const captured_log log;
  drawing model{};
  const bool counts_calls = GENERATE(false, true);
  const auto measure = [&](const drawing&, int) {
    model.calls += counts_calls ? 1 : 0;
    return hl::metrics(1, "loss"_k = model.rng());
  };
  hl::monitored_session{model, hl::evaluator{hl::every_steps{1}, model, std::array{0}, measure}, hl::stop_at_step{3}}
      .train([] {});
  CHECK(model.rng == std::minstd_rand{});
  CHECK(mentions("an evaluation has changed 'calls'").match(log.text()) == counts_calls);
}

TEST_CASE("no patience runs out during a warm-up, or before early stopping's start") {
  const captured_log quiet;
  counters model{};
  const auto no_gain = [](const counters&, int) { return hl::metrics(1, "loss"_k = 1); };
  const auto values = GENERATE(hl::warm_up(0.5, 500), hl::schedule{0}.hold(300).linear_to(0.5, 200).cosine_to(0, 900));
  double peak = 0;
  const auto result = hl::monitored_session{model, hl::evaluator{hl::every_steps{100}, model, std::array{0}, no_gain},
                                            hl::reduce_on_plateau<"rate", "loss">{values, hl::better::lower},
                                            hl::early_stopping<"loss">{hl::better::lower, {.start_step = 600}}}
                          .train([&](auto& step) { peak = std::max(peak, step["rate"_k]); });
  CHECK(peak == 0.5);
  CHECK(result.global_step == 900);
}

struct sentences {
  int count;
  int tokens;
  double loss;
  double accuracy;
};

auto measure_sentences(const counters& /*model*/, const sentences& batch) {
  // [weighted]
  return hl::metrics(
      batch.count, "perplexity"_k = [](const auto& means) { return std::exp(means["loss"_k]); },
      "loss"_k = hl::weighted(batch.loss, batch.tokens), "accuracy"_k = batch.accuracy);
  // [/weighted]
}

TEST_CASE("each metric has its own weight, and one may be a function of the means") {
  const std::vector<sentences> batches{{1, 30, 1, 1}, {3, 10, 5, 0}, {4, 0, not_a_number, 1}};
  const auto found = hl::evaluate(counters{}, batches, measure_sentences);
  CHECK(found["loss"_k] == 2);
  CHECK(found["accuracy"_k] == 0.625);
  CHECK(found["perplexity"_k] == std::exp(2.0));
  CHECK_THROWS_WITH(hl::evaluate(counters{}, std::array{sentences{1, -1, 0, 0}}, measure_sentences),
                    mentions("weight must be finite and not negative"));
}

/// Gives the step as its score, once the step is saved.
struct scores_after_saves {
  static void after_save(hl::session_control& session) {
    session.request_save({"step", static_cast<double>(session.global_step()), true, 9});
  }
};

TEST_CASE("replicas get the metrics of all their batches, and a late score goes to its own step") {
  const captured_log quiet;
  const scratch_directory scratch;
  const std::array<std::vector<sentences>, 3> shares{{{}, {{1, 30, 1, 1}}, {{3, 10, 5, 0}}}};
  std::array<double, 3> perplexities{};
  hl::thread_replicas{3}.run([&](hl::replica_group& group) {
    counters model{};
    hl::sync_replicas_optimizer optimizer{group, [](float /*mean*/) {}};
    hl::evaluator evaluator{hl::every_steps{2}, model, shares.at(group.rank()), measure_sentences};
    hl::monitored_training_session(
        model, {.is_chief = group.is_chief(), .checkpoint_dir = scratch.path(), .save_checkpoint = hl::every_steps{3}},
        optimizer.make_session_run_hook(), std::ref(evaluator), scores_after_saves{}, hl::stop_at_step{7})
        .train([&](auto& step) {
          float gradient = 0;
          optimizer.apply_gradients(step, gradient);
        });
    if (evaluator.latest()->global_step == 7) perplexities.at(group.rank()) = (*evaluator.latest())["perplexity"_k];
  });
  for (const double perplexity : perplexities) CHECK(perplexity == std::exp(2.0));
  CHECK(saved_steps(scratch.path()) == step_list{0, 3, 6, 7});
  for (const auto& [path, step] : hl::list_checkpoints(scratch.path())) {
    CHECK(hl::checkpoint_metadata_of(hl::tensor_file{path}.metadata()).scores.at(0).value == static_cast<double>(step));
  }
}

struct half_precision {
  BOOST_HANA_DEFINE_STRUCT(half_precision, (std::vector<hl::bfloat16>, weights), (std::vector<float>, average));
};

TEST_CASE("bfloat16 weights have a float32 average") {
  const captured_log quiet;
  half_precision model{{hl::bfloat16{}}, {}};
  constexpr hl::bfloat16 of_256{0x4380};
  constexpr hl::bfloat16 of_258{0x4381};
  hl::monitored_session{model, hl::moving_average{model.average, model.weights}, hl::stop_at_step{4}}.train(
      [&](auto& step) { model.weights[0] = step.number() == 4 ? of_258 : of_256; });
  CHECK(model.average == std::vector{256.5F});
}

}  // namespace
