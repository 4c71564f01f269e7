#include <csignal>
#include <limits>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

TEST_CASE("the guard looks at every element of every key, and names the key and the step") {
  toy model{};
  const double bad = GENERATE(std::numeric_limits<double>::quiet_NaN(), -std::numeric_limits<double>::infinity());
  hl::monitored_session session{model, hl::nan_guard<"loss", "gradient">{}};
  try {
    session.train([&](auto& step) {
      return step.outputs("loss"_k = 1.0, "gradient"_k = std::vector{0.0, step.number() == 4 ? bad : 1.0});
    });
    FAIL("the run went on");
  } catch (const hl::non_finite_error& found) {
    CHECK(found.name() == "gradient");
    CHECK(found.step() == 4);
  }
}

TEST_CASE("the guard can roll back, and lets the user change course") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  float rate = 8;
  std::vector<float> restored_weights;
  const bool helps = GENERATE(true, false);
  const hl::nan_guard<"loss"> guard{[&](const hl::non_finite_error& /*cause*/) {
    restored_weights.push_back(model.weight);
    if (helps) rate /= 2;
  }};
  hl::monitored_session session{model, hl::session_options{.recovery = {3, 0s}}, guard,
                                hl::checkpoint_saver{directory.path(), hl::every_steps{2}}, hl::stop_at_step{6}};
  const auto step = [&] { return ++model.weight == 4 && rate > 2 ? std::numeric_limits<float>::quiet_NaN() : 1; };
  if (helps) {
    CHECK(session.train(step).exit_code() == 0);
    CHECK(restored_weights == std::vector<float>{2, 2});
    CHECK(model.weight == 6);
  } else {
    CHECK_THROWS_AS(session.train(step), hl::non_finite_error);
    CHECK(saved_steps(directory.path()) == step_list{0, 2});
  }
}

#ifdef _WIN32
constexpr int chosen_signal = SIGBREAK;
constexpr int uncatchable_signal = 9;
#else
constexpr int chosen_signal = SIGUSR1;
constexpr int uncatchable_signal = SIGKILL;
#endif

volatile std::sig_atomic_t own_handler_calls = 0;

struct raises_in_a_save {
  void before_save(hl::session_control& session) const {
    if (session.global_step() == 2) std::raise(chosen_signal);
  }
};

TEST_CASE("a chosen signal during a save stops every live session, and the program's handler comes back") {
  const scratch_directory directory;
  const auto before = std::signal(chosen_signal, [](int) { own_handler_calls = own_handler_calls + 1; });
  toy model{};
  toy other_model{};
  hl::monitored_session other{other_model, hl::stop_on_signal{chosen_signal}};
  hl::monitored_session session{model, hl::stop_on_signal{chosen_signal}, raises_in_a_save{},
                                hl::checkpoint_saver{directory.path(), hl::every_steps{2}}};

  CHECK(session.train(add_one(model)).exit_code() == 128 + chosen_signal);
  CHECK(saved_steps(directory.path()) == step_list{0, 2});
  CHECK(other.should_stop());
  CHECK(other.close().signal == chosen_signal);
  CHECK(own_handler_calls == 0);
  std::raise(chosen_signal);
  CHECK(own_handler_calls == 1);
  std::signal(chosen_signal, before);
}

TEST_CASE("a signal that cannot be caught is refused") {
  toy model{};
  CHECK_THROWS_WITH((hl::monitored_session{model, hl::stop_on_signal{uncatchable_signal}}),
                    mentions("cannot be caught"));
  CHECK_THROWS_WITH((hl::monitored_session{model, hl::stop_on_signal{-1}}), mentions("not a signal"));
}

TEST_CASE("the watchdog reports a step that hangs, once, and no slow run of quick steps") {
  const captured_log log;
  hl::manual_clock clock;
  toy model{};
  step_list hung;
  hl::monitored_session{model, hl::session_options{.clock = &clock},
                        hl::watchdog{60s, [&](std::int64_t step) { hung.push_back(step); }}, hl::stop_at_step{9}}
      .train([&](auto& step) {
        for (int second = step.number() == 5 ? 300 : 50; second > 0; --second) clock.advance(1s);
      });
  CHECK(hung == step_list{5});
  CHECK_THAT(log.text(), mentions("step 5 has not finished"));
}

TEST_CASE("the watchdog speaks while the step still hangs") {
  const captured_log log;
  toy model{};
  std::atomic<bool> reported = false;
  const hl::watchdog dog{5ms, [&](std::int64_t) { reported = true; }};
  hl::monitored_session{model, dog, hl::stop_at_step{1}}.train([&] {
    while (!reported) std::this_thread::yield();
  });
  CHECK_THAT(log.text(), mentions("step 1 has not finished"));
}

TEST_CASE("a waiting worker gives up on a stop without taking a step, and throws after max_wait") {
  struct stopping_clock : hl::manual_clock {
    std::function<void()> at_each_sleep = [] {};
    void sleep_for(hl::seconds length) override {
      advance(length);
      at_each_sleep();
    }
  } clock;
  const captured_log log;
  const scratch_directory directory;
  hl::checkpoint_store{directory.path()}.save(toy{}, {.step = 0});
  toy model{};
  hl::monitored_session session{
      model,
      hl::session_options{.is_chief = false, .checkpoint_dir = directory.path(), .max_wait = 5s, .clock = &clock},
      hl::global_step_waiter{100}};
  SECTION("a stop") {
    clock.at_each_sleep = [&] { session.interrupt(SIGTERM); };
    CHECK(session.train(add_one(model)).exit_code() == 143);
  }
  SECTION("max_wait") { CHECK_THROWS_WITH(session.train(add_one(model)), mentions("no checkpoint of step 100")); }
  CHECK(model.weight == 0);
}

}  // namespace
