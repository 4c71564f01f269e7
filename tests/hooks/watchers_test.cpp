#include <functional>

#include "counters.hpp"

namespace {

using stop_on_loss = hl::early_stopping<"loss">;

/// One launch, which evaluates and saves after every step. The saver comes before the hook.
template <class Hook>
hl::run_result launch(counters& model, const std::filesystem::path& directory, std::vector<double> losses, Hook& hook) {
  const captured_log log;
  const auto last = losses.size();
  hl::monitored_session session{model, hl::checkpoint_saver{directory, hl::every_steps{1}, {.max_to_keep = 1}},
                                std::ref(hook), scripted_evaluator(model, std::move(losses)), hl::stop_at_step{last}};
  return session.train(count_step{&model});
}

/// The rates that a launch's steps are fed.
std::vector<double> rates_fed(hl::reduce_on_plateau<"rate", "loss"> hook, std::vector<double> losses,
                              const std::filesystem::path& directory = {}) {
  const captured_log log;
  const auto last = losses.size();
  counters model{};
  std::vector<double> rates;
  hl::monitored_session session{model, hl::checkpoint_saver{directory}, std::move(hook),
                                scripted_evaluator(model, std::move(losses)), hl::stop_at_step{last}};
  session.train([&](auto& step) {
    ++model.weights;
    rates.push_back(step["rate"_k]);
  });
  return rates;
}

}  // namespace

TEST_CASE("early stopping ends the run when its patience runs out, with the best weights") {
  counters model{};
  stop_on_loss stopper{hl::better::lower, {.patience = 2}};
  const auto result = launch(model, {}, {5, 6, 3, 3, 4, 1}, stopper);
  CHECK(result.global_step == 5);
  CHECK(result.exit_code() == 0);
  CHECK(stopper.has_stopped());
  CHECK(stopper.best()->step == 3);
  CHECK(model.weights == 3);
  CHECK(model.optimizer == 3);
}

TEST_CASE("a gain within min_delta costs patience, and still gives the best weights") {
  counters model{};
  stop_on_loss stopper{hl::better::higher, {.patience = 3, .min_delta = 1}};
  CHECK(launch(model, {}, {1, 1.75, 2.5, 2.75, 3, 2, 9}, stopper).global_step == 6);
  CHECK(model.weights == 5);
}

TEST_CASE("early stopping can leave the weights as they are") {
  counters model{};
  stop_on_loss stopper{hl::better::lower, {.patience = 1, .restore_best = false}};
  launch(model, {}, {1, 2, 3}, stopper);
  CHECK(model.weights == 2);
  CHECK(stopper.state.weights.empty());
}

TEST_CASE("a resume keeps the count of bad evaluations, though the saver came first") {
  const scratch_directory directory;
  const auto relaunch = [&](std::vector<double> losses, int patience) {
    counters model{};
    stop_on_loss stopper{hl::better::lower, {.patience = patience}};
    const auto result = launch(model, directory.path(), std::move(losses), stopper);
    CHECK(model.weights == 1);
    return result.global_step;
  };
  CHECK(relaunch({1, 2, 2}, 3) == 3);
  CHECK(relaunch({1, 2, 2, 2, 0, 0}, 3) == 4);

  SECTION("and a rerun takes no step") { CHECK(relaunch({1, 2, 2, 2, 0, 0}, 3) == 4); }
  SECTION("unless it has more patience") { CHECK(relaunch({1, 2, 2, 2, 2, 0}, 4) == 5); }
}

TEST_CASE("a run that ends at its limit gets the best weights, and its checkpoint does not") {
  const scratch_directory directory;
  std::vector<double> losses(40, 2);
  losses[36] = 1;
  counters model{};
  stop_on_loss stopper{hl::better::lower, {.patience = 100, .weights = model.weights}};
  CHECK(launch(model, directory.path(), losses, stopper).reason == hl::stop_reason::step_limit);
  CHECK(model.weights == 37);
  CHECK(model.optimizer == 40);

  hl::load_state(hl::checkpoint_path(directory.path(), 40), model);
  CHECK(model.weights == 40);
}

TEST_CASE("a metric that is not finite is never the best") {
  const auto direction = GENERATE(hl::better::lower, hl::better::higher);
  const std::vector losses{not_a_number, 1.0, -infinite, infinite, not_a_number, 1.0};
  counters model{};

  SECTION("for early stopping") {
    stop_on_loss stopper{direction, {.patience = 3}};
    CHECK(launch(model, {}, losses, stopper).global_step == 5);
    CHECK(model.weights == 2);
  }
  SECTION("even with no rival") {
    stop_on_loss stopper{direction, {.patience = 1}};
    CHECK(launch(model, {}, losses, stopper).global_step == 1);
    CHECK(!stopper.best());
  }
  SECTION("for keep_best") {
    const scratch_directory directory;
    hl::keep_best<"loss"> keeper{direction};
    launch(model, directory.path(), losses, keeper);
    CHECK(saved_steps(directory.path()) == step_list{2, 6});
  }
  SECTION("for a plateau") {
    CHECK(rates_fed({8, direction, {.factor = 0.5, .patience = 1}}, losses) == std::vector<double>{8, 4, 4, 2, 1, 0.5});
  }
}

TEST_CASE("the best checkpoints outlast max_to_keep and a resume") {
  const scratch_directory directory;
  const auto relaunch = [&](std::vector<double> losses) {
    counters model{};
    hl::keep_best<"loss"> keeper{hl::better::lower, 2};
    launch(model, directory.path(), std::move(losses), keeper);
    return saved_steps(directory.path());
  };
  CHECK(relaunch({5, 1, 4, 9}) == step_list{2, 3, 4});
  CHECK(relaunch({5, 1, 4, 9, 7, 3, 8, 8}) == step_list{2, 6, 8});
  CHECK(hl::best_checkpoint(directory.path(), "loss")->step == 2);
}

TEST_CASE("keep_best saves off the saver's cadence, and only what it will keep") {
  const captured_log log;
  const scratch_directory directory;
  counters model{};
  hl::monitored_session session{model, hl::checkpoint_saver{directory.path(), hl::never, {.max_to_keep = 0}},
                                scripted_evaluator(model, {2, 1, 3, 3, 1}), hl::keep_best<"loss">{hl::better::higher},
                                hl::stop_at_step{5}};
  session.train(count_step{&model});
  CHECK(saved_steps(directory.path()) == step_list{0, 1, 3, 5});
}

TEST_CASE("keep_best refuses a session that has no checkpoints") {
  counters model{};
  hl::keep_best<"loss"> keeper{hl::better::lower};
  CHECK_THROWS_WITH(launch(model, {}, {1}, keeper), mentions("checkpoint_dir"));
}

TEST_CASE("a plateau lowers the rate, waits out its cooldown and stays above its floor") {
  const hl::plateau_options options{.factor = 0.5, .patience = 2, .cooldown = 1, .floor = 3};
  CHECK(rates_fed({8, hl::better::lower, options}, std::vector<double>(10, 1)) ==
        std::vector<double>{8, 8, 8, 4, 4, 4, 3, 3, 3, 3});
  CHECK(rates_fed({hl::warm_up(8, 4), hl::better::lower, options}, {4, 3, 3, 3, 3, 3, 3, 3}) ==
        std::vector<double>{2, 4, 6, 8, 8, 8, 8, 4});
}

TEST_CASE("a resume keeps the lowered rate and the count towards the next") {
  const scratch_directory directory;
  const hl::reduce_on_plateau<"rate", "loss"> hook{8, hl::better::lower, {.factor = 0.5}};
  CHECK(rates_fed(hook, std::vector<double>(4, 1), directory.path()) == std::vector<double>{8, 8, 8, 4});
  CHECK(rates_fed(hook, std::vector<double>(6, 1), directory.path()) == std::vector<double>{4, 2});
}

TEST_CASE("a hook refuses to watch two evaluations at once, unless one is marked unwatched") {
  const captured_log log;
  counters model{};
  const auto train = [&](bool second_is_watched) {
    hl::monitored_session session{
        model, scripted_evaluator(model, {1, 2, 3}),
        scripted_evaluator(model, {3, 2, 1}, {.name = "test", .is_watched = second_is_watched}),
        stop_on_loss{hl::better::lower, {.patience = 1}}};
    return session.train(count_step{&model}).global_step;
  };
  SECTION("both watched") { CHECK_THROWS_WITH(train(true), mentions("'loss' was reported twice")); }
  SECTION("one watched") { CHECK(train(false) == 2); }
}

TEST_CASE("options that make no sense are refused by name") {
  using plateau = hl::reduce_on_plateau<"rate", "loss">;
  constexpr auto lower = hl::better::lower;
  CHECK_THROWS_WITH((stop_on_loss{lower, {.patience = 0}}), mentions("patience"));
  CHECK_THROWS_WITH((stop_on_loss{lower, {.min_delta = -1}}), mentions("min_delta"));
  CHECK_THROWS_WITH((hl::keep_best<"loss">{lower, 0}), mentions("best checkpoints"));
  CHECK_THROWS_WITH((plateau{1, lower, {.factor = 1}}), mentions("factor"));
  CHECK_THROWS_WITH((plateau{1, lower, {.cooldown = -1}}), mentions("cooldown"));
  CHECK_THROWS_WITH((plateau{1, lower, {.floor = not_a_number}}), mentions("floor"));
}
