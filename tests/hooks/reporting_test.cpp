#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

TEST_CASE("log_values prints numbers, tensors and text in the order asked, with the time since the last line") {
  const captured_log log;
  hl::manual_clock clock;
  toy model{};
  hl::monitored_session{model, hl::session_options{.clock = &clock},
                        hl::log_values<"note", "loss", "v">{hl::every_steps{3}}, hl::log_last_values<"loss">{},
                        hl::stop_at_step{4}}
      .train([&](auto& step) {
        clock.advance(250ms);
        return step.outputs("loss"_k = ++model.weight / 3, "v"_k = std::array{1, 2}, "note"_k = "ok");
      });
  CHECK(log.text() ==
        "the run starts afresh at step 0, and saves no checkpoints\n"
        "step 1: note = ok, loss = 0.333333, v = I32[2] {1, 2}\n"
        "step 3: note = ok, loss = 1, v = I32[2] {1, 2} (0.500 sec)\n"
        "step 4: loss = 1.33333\n");
}

TEST_CASE("off a terminal, the progress bar logs plain lines") {
  if (hl::terminal_width()) return;
  const captured_log log;
  hl::manual_clock clock;
  toy model{};
  hl::monitored_session{model, hl::session_options{.clock = &clock}, hl::progress_bar<"loss">{}, hl::stop_at_step{8}}
      .train([&] {
        clock.advance(10s);
        return ++model.weight;
      });
  CHECK(log.text() ==
        "the run starts afresh at step 0, and saves no checkpoints\n"
        "step 4/8 50%, 0.10 steps/s, 40s left, loss = 4\nstep 8/8 100%, 0.10 steps/s, loss = 8\n");
}

TEST_CASE("a lambda and a cadence make a hook") {
  toy model{};
  step_list seen;
  int fired = 0;
  hl::monitored_session{model,
                        hl::periodic{hl::every_steps{2}, [&](auto& session) { seen.push_back(session.global_step()); }},
                        hl::periodic{hl::every_steps{5}, [&] { ++fired; }}, hl::stop_at_step{5}}
      .train([] {});
  CHECK(seen == step_list{2, 4});
  CHECK(fired == 1);
}

TEST_CASE("final_values keeps its result only after a clean end") {
  toy model{};
  hl::final_values last{[&] { return model.weight; }};
  hl::monitored_session session{model, std::ref(last), hl::stop_at_step{3}};
  SECTION("clean") {
    session.train(add_one(model));
    CHECK(last.values() == 3.F);
  }
  SECTION("failed") {
    CHECK_THROWS(session.train([] { throw std::runtime_error{"no"}; }));
    CHECK(!last.values());
  }
}

TEST_CASE("a step of several micro-batches and optimizers is one step everywhere") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  hl::monitored_training_session(model,
                                 {.checkpoint_dir = directory.path(),
                                  .save_checkpoint = hl::every_steps{2},
                                  .save_summaries = hl::every_steps{2},
                                  .log_step_count = hl::never},
                                 hl::log_values<"loss">{hl::every_steps{2}}, hl::stop_at_step{3})
      .train([&] {
        for (int update = 0; update < 4 + 2; ++update) ++model.weight;
        return model.weight;
      });
  step_list summarised;
  for (const auto& point : hl::read_scalars(directory.path())) summarised.push_back(point.step);
  CHECK(summarised == step_list{1, 2, 3});
  CHECK(saved_steps(directory.path()) == step_list{0, 2, 3});
  CHECK_THAT(log.text(), mentions("step 2: loss = 12"));
}

}  // namespace
