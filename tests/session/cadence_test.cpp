#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

step_list steps_due(hl::cadence cadence, std::int64_t first, std::int64_t last) {
  hl::manual_clock clock;
  toy model{};
  step_list seen;
  hl::monitored_session{model, hl::session_options{.initial_step = first, .clock = &clock}, due_steps{cadence, &seen},
                        hl::stop_at_step{last}}
      .train([&] { clock.advance(1s); });
  return seen;
}

TEST_CASE("a period in steps is due on its multiples, wherever the run starts") {
  CHECK(steps_due(hl::every_steps{4}, 0, 13) == step_list{4, 8, 12});
  CHECK(steps_due(hl::every_steps{4}, 6, 13) == step_list{8, 12});
  CHECK(steps_due(hl::every_steps{4, 1}, 0, 13) == step_list{1, 5, 9, 13});
  CHECK(steps_due(hl::every_steps{4, -1}, 0, 8) == step_list{3, 7});
  CHECK(steps_due(hl::every_steps{1}, 0, 3) == step_list{1, 2, 3});
  CHECK(steps_due(hl::every_steps{std::numeric_limits<std::uint64_t>::max()}, 5, 9).empty());
  CHECK(steps_due(hl::never, 0, 9).empty());
}

TEST_CASE("a period in time makes the next step due, and counts from that one") {
  CHECK(steps_due(hl::every(3s), 0, 12) == step_list{4, 8, 12});
}

TEST_CASE("a zero, negative or non-finite period is refused") {
  CHECK_THROWS_WITH(hl::every_steps{0}, "a period in steps must be at least 1, and is 0");
  CHECK_THROWS_WITH(hl::every_steps{-3}, mentions("is -3"));
  CHECK_THROWS_WITH(hl::every(0s), mentions("must be more than 0"));
  CHECK_THROWS_AS(hl::every(-1ms), hl::error);
  CHECK_THROWS_AS(hl::every(hl::seconds{std::numeric_limits<double>::quiet_NaN()}), hl::error);
}

TEST_CASE("the real clock wakes a loop that never reads it") {
  toy model{};
  const auto result = hl::monitored_session{model, hl::stop_after{20ms}}.train([] {});
  CHECK(result.reason == hl::stop_reason::time_limit);
  CHECK(result.global_step > 0);
}

TEST_CASE("a quiet step does not read the clock") {
  struct counting_clock : hl::manual_clock {
    mutable int reads = 0;
    hl::seconds now() const override {
      ++reads;
      return manual_clock::now();
    }
  };
  const auto reads_in = [](int last) {
    counting_clock clock;
    toy model{};
    step_list seen;
    hl::monitored_session{model, hl::session_options{.clock = &clock}, due_steps{hl::every(1h), &seen},
                          hl::stop_at_step{last}}
        .train([] {});
    return clock.reads;
  };
  CHECK(reads_in(10) == reads_in(10'000));
}

TEST_CASE("a hook is due when the step jumps past its multiple") {
  toy model{};
  step_list seen;
  hl::monitored_session{model, due_steps{hl::every_steps{10}, &seen}, hl::stop_at_step{25}}.train([](auto& step) {
    if (step.number() == 5) step.jump_to(12);
  });
  CHECK(seen == step_list{13, 20});
}

TEST_CASE("a changed cadence counts from the next time that the hook is due") {
  step_list seen;
  toy model{};
  due_steps hook{hl::every_steps{2}, &seen};
  hl::monitored_session{model, std::ref(hook), hl::stop_at_step{20}}.train([&](auto& step) {
    if (step.number() == 4) hook.cadence = hl::every_steps{8};
  });
  CHECK(seen == step_list{2, 4, 8, 16});
}

}  // namespace
