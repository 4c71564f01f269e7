#include <exception>
#include <limits>
#include <stdexcept>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

/// Feeds each step its own number, and ends the input after some step.
struct feeds_number {
  std::int64_t last = 1000;

  [[nodiscard]] auto before_run(const auto& step) const {
    if (step.number() > last) throw hl::end_of_input{};
    return hl::feeds("number"_k = static_cast<float>(step.number()));
  }
};

struct framework_loop {
  const captured_log log;
  const scratch_directory directory;
  toy model{};

  auto session(auto... hooks) {
    return hl::monitored_session{model, hl::session_options{.recovery = {.first_delay = {}}}, std::move(hooks)...,
                                 hl::checkpoint_saver{directory.path(), hl::every_steps{4}}};
  }

  /// After step n the weight is n, so a checkpoint's weight shows the step that it really holds.
  void take_step(auto& session) {
    model.weight = session.begin_step()["number"_k];
    session.end_step(model.weight);
  }

  void check_saved(const step_list& expected) const {
    REQUIRE(saved_steps(directory.path()) == expected);
    for (const auto step : expected) CHECK(saved_weight(directory.path(), step) == static_cast<float>(step));
  }
};

TEST_CASE_METHOD(framework_loop, "a framework's steps get their feeds first, and are saved as soon as they end") {
  step_list seen;
  auto run = session(feeds_number{}, due_steps{hl::every_steps{3}, &seen}, hl::stop_at_step{10});
  const bool asks_each_time = GENERATE(false, true);

  REQUIRE(!run.should_stop());
  for (int step = 1; step <= 10; ++step) {
    model.weight = -1;  // The framework is at work on the next step before its first callback.
    take_step(run);
    if (asks_each_time) CHECK(run.should_stop() == (step == 10));
  }

  CHECK(run.close().reason == hl::stop_reason::step_limit);
  CHECK(seen == step_list{3, 6, 9});
  check_saved({0, 4, 8, 10});
}

TEST_CASE_METHOD(framework_loop, "any callback can reach the open step") {
  auto run = session(feeds_number{}, hl::nan_guard<"loss">{});

  CHECK_THROWS_WITH(run.current_step(), mentions("no step open"));
  run.begin_step();
  CHECK(run.current_step().number() == 1);
  CHECK(run.current_step()["number"_k] == 1);
  CHECK_THROWS_AS(run.end_step(run.current_step().outputs("loss"_k = std::numeric_limits<float>::infinity())),
                  hl::non_finite_error);
}

TEST_CASE_METHOD(framework_loop, "steps that are begun and ended out of turn are refused") {
  auto run = session(feeds_number{}, hl::stop_at_step{1});

  CHECK_THROWS_WITH(run.end_step(), mentions("call begin_step first"));
  run.begin_step();
  CHECK_THROWS_WITH(run.begin_step(), mentions("step 1 is still open"));
  CHECK_THROWS_WITH(run.run([] {}), mentions("step 1 is still open"));
  run.end_step();
  CHECK_THROWS_WITH(run.begin_step(), mentions("ask should_stop first"));
}

TEST_CASE_METHOD(framework_loop, "the state of an open step is never saved") {
  const auto up_to_step_6 = [&](auto& run) {
    for (int step = 1; step <= 5; ++step) take_step(run);
    model.weight = run.begin_step()["number"_k];
  };

  SECTION("close refuses, and leaves the step to be ended") {
    auto run = session(feeds_number{});
    up_to_step_6(run);
    CHECK_THROWS_WITH(run.close(), mentions("step 6 was begun and not ended"));
    run.end_step();
    CHECK(run.close().global_step == 6);
    check_saved({0, 4, 6});
  }
  SECTION("the destructor says so, and lets go of the directory") {
    {
      auto run = session(feeds_number{});
      up_to_step_6(run);
    }
    CHECK_THAT(log.text(), mentions("step 6 was begun and not ended"));
    check_saved({0, 4});
    CHECK(session(feeds_number{}).global_step() == 4);
  }
}

TEST_CASE_METHOD(framework_loop, "a step that the framework never took is cancelled, and the run is saved") {
  auto run = session(feeds_number{});
  for (int step = 1; step <= 5; ++step) take_step(run);
  run.begin_step();

  run.cancel_step();

  CHECK(run.close().reason == hl::stop_reason::end_of_input);
  check_saved({0, 4, 5});
}

TEST_CASE_METHOD(framework_loop, "a step that is cancelled with a recoverable error goes back to the checkpoint") {
  auto run = session(feeds_number{});
  for (int step = 1; step <= 5; ++step) take_step(run);
  run.begin_step();

  run.cancel_step(std::make_exception_ptr(hl::recoverable_error{"the link is down"}));

  CHECK(model.weight == 4);
  CHECK(run.begin_step().number() == 5);
  run.end_step();
}

TEST_CASE_METHOD(framework_loop, "a step that is cancelled where its error is caught is not saved") {
  auto run = session(feeds_number{});
  for (int step = 1; step <= 5; ++step) take_step(run);

  try {
    model.weight = run.begin_step()["number"_k];
    throw std::runtime_error{"the line search failed"};
  } catch (const std::runtime_error&) {
    CHECK_THROWS_WITH(run.cancel_step(), "the line search failed");
  }

  check_saved({0, 4});
}

TEST_CASE_METHOD(framework_loop, "a feed that has run out ends the framework's loop, after the final save") {
  auto run = session(feeds_number{.last = 5});
  for (int step = 1; step <= 5; ++step) take_step(run);

  CHECK_THROWS_AS(run.begin_step(), hl::end_of_input);

  check_saved({0, 4, 5});
  CHECK(run.close().finished());
}

}  // namespace
