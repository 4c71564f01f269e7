#include <cmath>
#include <limits>
#include <thread>

#include "catch.hpp"
#include "gated_device.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct paced_run {
  const captured_log quiet;
  const scratch_directory directory;
  hl::manual_clock clock;

  /// Each step takes a second, in which any save is completed.
  auto one_second() {
    return [this](auto& step) {
      while (!step.session().last_save_cost()) std::this_thread::yield();
      clock.advance(1s);
    };
  }
};

/// Makes each save take this long on the real clock.
struct slow_to_save {
  hl::seconds time;

  void before_save(hl::session_control& /*session*/) const { std::this_thread::sleep_for(time); }
};

TEST_CASE("the gap after a save is what pays for it, and spares the disk") {
  const hl::within_overhead pace{0.01};

  CHECK(pace.gap_after({.blocked = 1ms, .cpu = 2ms, .writing = 5ms}) == 10s);
  CHECK(pace.gap_after({.blocked = 100ms, .cpu = 150ms, .writing = 1s}).count() == Approx(25));
  CHECK(pace.gap_after({.blocked = 100ms, .cpu = 150ms, .writing = 6s}) == 60s);
  for (const double share : {0.0, 1.0, -0.1, 5.0, std::numeric_limits<double>::quiet_NaN()}) {
    CHECK_THROWS_WITH(hl::within_overhead{share}, mentions("such as 0.01 for 1%"));
  }
}

TEST_CASE_METHOD(paced_run, "within_overhead saves as often as the measured cost allows") {
  toy model{};
  std::vector<hl::seconds> gaps;
  const hl::within_overhead pace{0.001};
  auto session = hl::monitored_training_session(
      model, {.checkpoint_dir = directory.path(), .save_checkpoint = pace, .max_to_keep = 0, .clock = &clock},
      slow_to_save{25ms});

  hl::seconds last{-1};
  session.train([&](auto& step) {
    one_second()(step);
    const auto cost = *session.last_save_cost();
    if (std::exchange(last, cost.began) != cost.began) gaps.push_back(pace.gap_after(cost));
    if (gaps.size() == 4) step.request_stop();
  });

  const auto saved = saved_steps(directory.path());
  for (std::size_t i = 0; i < 3; ++i) {
    CHECK(gaps[i] >= 25s);
    CHECK(static_cast<double>(saved.at(i + 1) - saved[i]) == std::ceil(gaps[i].count()));
  }
}

TEST_CASE_METHOD(paced_run, "within_overhead never waits for the save before") {
  gated_device device;
  hl::fenced<gated_tensor> state{gated_tensor{&device}};
  auto session = hl::monitored_training_session(state, {.checkpoint_dir = directory.path(),
                                                        .save_checkpoint = hl::within_overhead{0.5},
                                                        .max_to_keep = 0,
                                                        .clock = &clock});
  device.shut();

  while (session.last_save_cost() || session.global_step() == 0) session.run(one_second());
  const auto held_up = session.global_step();
  for (int i = 0; i < 100; ++i) session.run([&] { clock.advance(1s); });
  device.open();
  session.close();

  CHECK(saved_steps(directory.path()) == step_list{0, held_up, held_up + 100});
}

TEST_CASE_METHOD(paced_run, "every nth step is saved, whatever the cadence, and kept for good") {
  toy model{};
  hl::training_options options{
      .checkpoint_dir = directory.path(), .max_to_keep = 1, .keep_checkpoint_every_steps = 25, .clock = &clock};
  SECTION("by steps") { options.save_checkpoint = hl::every_steps{10}; }
  SECTION("by time") { options.save_checkpoint = hl::every(7s); }
  SECTION("by cost") { options.save_checkpoint = hl::within_overhead{0.5}; }

  hl::monitored_training_session(model, options, hl::stop_at_step{60}).train(one_second());
  hl::monitored_training_session(model, options, hl::stop_at_step{80}).train(one_second());
  options.keep_checkpoint_every_steps = 0;
  hl::monitored_training_session(model, options, hl::stop_at_step{110}).train(one_second());

  CHECK(saved_steps(directory.path()) == step_list{25, 50, 75, 110});
}

TEST_CASE("a store keeps the first checkpoint at or past each nth step") {
  const scratch_directory directory;
  hl::checkpoint_store store{directory.path(), {.max_to_keep = 1, .keep_every_steps = 10}};

  for (std::int64_t step = 0; step <= 28; step += 4) store.save(toy{}, {.step = step});
  store.close();

  CHECK(saved_steps(directory.path()) == step_list{12, 20, 28});
  CHECK_THROWS_WITH((hl::checkpoint_store{directory.path(), {.keep_every_steps = -1}}), mentions("keep_every_steps"));
}

}  // namespace
