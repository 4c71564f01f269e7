#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

/// Scores each checkpoint once it is on disk, with its own step.
struct score_after_save {
  step_list* told;

  void after_save(hl::session_control& session) const {
    told->push_back(session.global_step());
    session.request_save({"step", static_cast<double>(session.global_step()), false, 9});
  }
};

TEST_CASE("a score that is given after a save goes to that step's checkpoint") {
  const scratch_directory scratch;
  toy model{};
  step_list told;
  hl::monitored_session{model, hl::checkpoint_saver{scratch.path(), hl::every_steps{4}}, score_after_save{&told},
                        hl::stop_at_step{10}}
      .train(add_one(model));

  CHECK(told == step_list{0, 4, 8, 10});
  CHECK(saved_steps(scratch.path()) == told);
  for (const auto step : told) {
    const hl::tensor_file file{hl::checkpoint_path(scratch.path(), step)};
    CHECK(hl::checkpoint_metadata_of(file.metadata()).scores.at(0).value == static_cast<double>(step));
  }
}

TEST_CASE("what deferred work asks for is done before the next step") {
  const scratch_directory scratch;
  toy model{};
  std::int64_t nested_at = 0;
  const auto at_step_3 = [&](hl::session_control& session) {
    if (session.global_step() != 3) return;
    session.after_boundary([&] {
      session.after_boundary([&] {
        nested_at = session.global_step();
        session.request_save();
      });
    });
  };
  hl::monitored_session{model, hl::checkpoint_saver{scratch.path(), hl::never},
                        hl::periodic{hl::every_steps{3}, at_step_3}, hl::stop_at_step{10}}
      .train(add_one(model));

  CHECK(nested_at == 3);
  CHECK(saved_steps(scratch.path()) == step_list{0, 3, 10});
}

struct sees_every_step {
  step_list* seen;

  void after_run(auto& step, const auto& /*values*/) const { seen->push_back(step.number()); }
};

TEST_CASE("no hook sees a call of the step that did not advance") {
  toy model{};
  step_list every;
  step_list even;
  int calls = 0;
  hl::monitored_session{model, due_steps{hl::every_steps{2}, &even}, sees_every_step{&every}, hl::stop_at_step{4}}
      .train([&](auto& step) {
        if (++calls % 3 != 0) step.jump_to(step.number() - 1);
      });

  CHECK(calls == 12);
  CHECK(every == step_list{1, 2, 3, 4});
  CHECK(even == step_list{2, 4});
}

TEST_CASE("a saver, a writer or replicas that come after begin are refused") {
  toy model{};
  hl::monitored_session session{model, hl::stop_at_step{1}};
  CHECK_THROWS_WITH(session.save_with(std::make_shared<hl::checkpointer>("unused")),
                    "session.save_with must be called in a hook's begin");
  CHECK_THROWS_WITH(session.add_writer(hl::null_writer{}), mentions("add_writer"));
}

TEST_CASE("a saver that two live sessions share is refused to the second, and the first goes on saving") {
  const scratch_directory scratch;
  toy model{};
  const hl::checkpoint_saver saver{scratch.path(), hl::every_steps{5}, {.lock_wait = 0s}};
  hl::monitored_session first{model, std::ref(saver), hl::stop_at_step{10}};
  CHECK_THROWS_WITH((hl::monitored_session{model, std::ref(saver)}), mentions("in use by another trainer"));
  first.train(add_one(model));
  CHECK(saved_steps(scratch.path()) == step_list{0, 5, 10});
}

}  // namespace
