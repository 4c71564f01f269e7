#include <csignal>
#include <stdexcept>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

/// Does something in the one callback that is named.
struct acts_in {
  std::string callback;
  std::function<void(hl::session_control&)> act;

  void maybe(const char* name, hl::session_control& session) const {
    if (callback == name) act(session);
  }
  void begin(hl::session_control& session) const { maybe("begin", session); }
  void after_create_session(hl::session_control& session, hl::coordinator& /*coord*/) const {
    maybe("created", session);
  }
  void before_run(auto& step) const { maybe("before_run", step.session()); }
  void after_run(auto& step, const auto& /*values*/) const { maybe("after_run", step.session()); }
  void between_runs(hl::session_control& session) const { maybe("between_runs", session); }
  void before_save(hl::session_control& session) const { maybe("before_save", session); }
  void after_save(hl::session_control& session) const { maybe("after_save", session); }
  void on_error(hl::session_control& session, const std::exception& /*error*/) const { maybe("on_error", session); }
  void end(hl::session_control& session) const { maybe("end", session); }
};

auto acting_session(toy& model, const scratch_directory& directory, const acts_in& hook,
                    hl::cadence saves = hl::never) {
  return hl::monitored_session{model, hook, hl::checkpoint_saver{directory.path(), saves}, hl::stop_at_step{10}};
}

TEST_CASE("a stop is honoured from every callback") {
  const auto [callback, last] = GENERATE(table<std::string, int>({{"begin", 0},
                                                                  {"created", 0},
                                                                  {"before_save", 0},
                                                                  {"after_save", 0},
                                                                  {"before_run", 1},
                                                                  {"after_run", 1},
                                                                  {"between_runs", 1}}));
  const scratch_directory directory;
  toy model{};
  const auto result =
      acting_session(model, directory, {callback, [](auto& session) { session.request_stop(); }}).train(add_one(model));
  CHECK(result.global_step == last);
  CHECK(result.exit_code() == 0);
  CHECK(saved_steps(directory.path()).back() == last);
}

TEST_CASE("the caller can tell how a run ended") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  hl::manual_clock clock;
  const auto run_until_step_3 = [&](const std::function<void()>& then) {
    return hl::monitored_session{model,
                                 hl::session_options{.clock = &clock},
                                 hl::checkpoint_saver{directory.path()},
                                 hl::stop_at_step{5},
                                 hl::stop_after{1min},
                                 hl::stop_on_signal{},
                                 hl::nan_guard<"loss">{hl::on_non_finite::stop}}
        .train([&](auto& step) {
          if (step.number() == 3) then();
          return ++model.weight;
        });
  };
  const auto check = [&](const hl::run_result& result, hl::stop_reason reason, int exit_code, const step_list& saved) {
    CHECK(result.reason == reason);
    CHECK(result.exit_code() == exit_code);
    CHECK(saved_steps(directory.path()) == saved);
  };

  SECTION("the step limit") {
    check(run_until_step_3([] {}), hl::stop_reason::step_limit, 0, {0, 5});
  }
  SECTION("the input") {
    check(run_until_step_3([] { throw hl::end_of_input{}; }), hl::stop_reason::end_of_input, 0, {0, 2});
  }
  SECTION("the time limit") {
    check(run_until_step_3([&] { clock.advance(1min); }), hl::stop_reason::time_limit, 75, {0, 3});
  }
  SECTION("a signal") {
    check(run_until_step_3([] { std::raise(SIGTERM); }), hl::stop_reason::signal, 143, {0, 3});
  }
  SECTION("a non-finite value") {
    const auto result = run_until_step_3([&] { model.weight = std::numeric_limits<float>::infinity(); });
    check(result, hl::stop_reason::non_finite, 1, {0});
    CHECK(result.message == "the output 'loss' is not finite at step 3");
  }
  SECTION("an exception") {
    CHECK_THROWS_AS(run_until_step_3([] { throw std::logic_error{"oops"}; }), std::logic_error);
    CHECK(saved_steps(directory.path()) == step_list{0});
  }
}

TEST_CASE("a run that finishes as its time runs out has finished") {
  toy model{};
  hl::manual_clock clock;
  hl::monitored_session session{model, hl::session_options{.clock = &clock}, hl::stop_after{2s}, hl::stop_at_step{2}};
  CHECK(session.train([&] { clock.advance(1s); }).exit_code() == 0);
}

TEST_CASE("an interrupted run says that it is saved") {
  const scratch_directory directory;
  const captured_log log;
  toy model{};
  hl::monitored_session session{model, hl::checkpoint_saver{directory.path()}};
  session.train([](auto& step) { step.session().interrupt(SIGTERM); });
  CHECK_THAT(log.text(), mentions("interrupted (signal): step 1 is saved"));
}

TEST_CASE("the preset's options may be left out") {
  toy model{};
  CHECK(hl::monitored_training_session(model, hl::stop_at_step{3}).train([] {}).global_step == 3);
}

TEST_CASE("after a step throws, neither close nor the destructor saves") {
  const scratch_directory directory;
  toy model{};
  std::string heard;
  {
    auto session =
        acting_session(model, directory, {"on_error", [&](auto& failed) { heard = name_of(failed.reason()); }});
    session.run(add_one(model));
    CHECK_THROWS_WITH(session.run([] { throw std::runtime_error{"torn"}; }), "torn");
    CHECK(session.should_stop());
    CHECK(session.close().message == "torn");
    CHECK(session.close().exit_code() == 1);
  }
  CHECK(heard == "error");
  CHECK(saved_steps(directory.path()) == step_list{0});
}

TEST_CASE("a step cut short by the end of the input does not replace the checkpoint before it") {
  const scratch_directory directory;
  toy model{};
  acting_session(model, directory, {}, hl::every_steps{2}).train([&] {
    if (++model.weight == 3) throw hl::end_of_input{};
  });
  CHECK(saved_weight(directory.path(), 2) == 2);
}

TEST_CASE("the final save holds the state from before any end") {
  const scratch_directory directory;
  toy model{};
  acting_session(model, directory, {"end", [&](auto&) { model.weight = -1; }}).train(add_one(model));
  CHECK(model.weight == -1);
  CHECK(saved_weight(directory.path(), 10) == 10);
}

TEST_CASE("the destructor closes the session, and says so if the final save fails") {
  const captured_log log;
  const scratch_directory directory;
  toy model{};
  acting_session(model, directory, {}).run(add_one(model));
  CHECK(saved_steps(directory.path()) == step_list{0, 1});

  const auto block = [&](auto&) { std::filesystem::create_directory(hl::checkpoint_path(directory.path(), 2)); };
  acting_session(model, directory, {"before_save", block}).run(add_one(model));
  CHECK_THAT(log.text(), mentions("cannot replace"));
}

TEST_CASE("a NaN in the state is never saved, and pushes out no good checkpoint") {
  const scratch_directory directory;
  toy model{};
  const int bad_step = GENERATE(3, 4, 5);
  hl::monitored_session session{model, hl::checkpoint_saver{directory.path(), hl::every_steps{2}, {.max_to_keep = 1}},
                                hl::stop_at_step{5}};
  const auto step = [&] {
    model.weight = ++model.weight == static_cast<float>(bad_step) ? std::nanf("") : model.weight;
  };
  CHECK_THROWS_WITH(session.train(step), mentions("'weight'"));
  CHECK(session.reason() == hl::stop_reason::non_finite);
  CHECK(saved_steps(directory.path()) == step_list{bad_step == 5 ? 4 : 2});
}

TEST_CASE("a failed background save reaches the caller") {
  const scratch_directory directory;
  toy model{};
  hl::monitored_session session{model, hl::checkpoint_saver{directory / "run", hl::every_steps{1'000'000'000}}};
  CHECK_THROWS_WITH(session.train([&](auto& step) {
    if (step.number() != 2) return;
    while (!hl::latest_step(directory / "run")) std::this_thread::yield();
    std::filesystem::create_directory(hl::checkpoint_path(directory / "run", 2));
    step.request_save();
  }),
                    mentions("cannot replace"));
}

TEST_CASE("summaries that cannot be written stop the run, and do not cost its checkpoint") {
  const captured_log log;
  const scratch_directory directory;
  write_file(directory / "file", "");
  toy model{};
  auto session = hl::monitored_training_session(
      model, {.checkpoint_dir = directory / "run", .summary_dir = directory / "file/logs"}, hl::stop_at_step{1000});
  CHECK_THROWS_WITH(session.train([&](auto& step) {
    step.summary().scalar("own", 1);
    ++model.weight;
  }),
                    mentions("file/logs"));
  CHECK(saved_weight(directory / "run", session.global_step()) == static_cast<float>(session.global_step()));
}

TEST_CASE("summaries are flushed before an error is rethrown") {
  const scratch_directory directory;
  toy model{};
  auto session = hl::monitored_training_session(
      model, {.summary_dir = directory.path(), .save_summaries = hl::every_steps{1}}, hl::nan_guard<"loss">{});
  CHECK_THROWS_AS(session.train([](auto& step) { return step.number() < 3 ? 1 : std::nanf(""); }),
                  hl::non_finite_error);
  step_list written;
  for (const auto& point : hl::read_scalars(directory.path())) written.push_back(point.step);
  CHECK(written == step_list{1, 2});
}

TEST_CASE("a hook cannot run a step of its own session, or close it") {
  const scratch_directory directory;
  toy model{};
  std::function<void()> reenter;
  auto session = acting_session(model, directory, {GENERATE("after_run", "between_runs"), [&](auto&) { reenter(); }});
  SECTION("run") {
    reenter = [&] { session.run([] {}); };
    CHECK_THROWS_WITH(session.run([] {}), mentions("cannot run another step"));
  }
  SECTION("close") {
    reenter = [&] { session.close(); };
    CHECK_THROWS_WITH(session.train([] {}), mentions("cannot be closed"));
  }
}

TEST_CASE("a stop from the loop's body or another thread is seen before the next step") {
  toy model{};
  hl::monitored_session session{model};
  session.run(add_one(model));
  std::thread{[&] { session.coordinator().request_stop(); }}.join();
  CHECK(session.should_stop());
  session.run(add_one(model));  // The coordinator's stop is advice, as in TensorFlow.
  CHECK(session.close().global_step == 2);
}

TEST_CASE("a thread that stops the coordinator as it winds down does not make an interrupted run look finished") {
  toy model{};
  hl::monitored_session session{model};
  session.interrupt(SIGTERM);
  REQUIRE(session.should_stop());
  session.coordinator().request_stop(hl::end_of_input{});
  CHECK(session.close().exit_code() == 143);
}

TEST_CASE("a hook that runs out of its own input fails the run, and the step is not saved") {
  const scratch_directory directory;
  toy model{};
  auto session = acting_session(model, directory,
                                {GENERATE("after_run", "between_runs"), [](auto&) { throw hl::end_of_input{}; }});
  CHECK_THROWS_WITH(session.train(add_one(model)), "the hook 'acts_in' ran out of input");
  CHECK(saved_steps(directory.path()) == step_list{0});
}

TEST_CASE("no kind of failing summary costs the run its checkpoint") {
  struct failing_sink : hl::event_sink {
    std::filesystem::path unwritable;
    bool fails = false;
    void write(std::span<const std::byte> /*records*/) override {
      if (fails) throw std::runtime_error{"the sink is gone"};
    }
    [[nodiscard]] std::filesystem::path directory() const override { return unwritable; }
  };
  const captured_log log;
  const scratch_directory directory;
  write_file(directory / "file", "");
  const auto sink = std::make_shared<failing_sink>();
  sink->unwritable = directory / "file/logs";
  sink->fails = GENERATE(false, true);
  toy model{};
  hl::monitored_session session{model, hl::event_file_writer{sink}, hl::checkpoint_saver{directory / "run"},
                                hl::stop_at_step{9}};
  CHECK_THROWS_AS(session.train([&](auto& step) {
    step.summary(hl::every_steps{1}).embedding("points", hl::tensor_view{&model.weight, {1, 1}});
    ++model.weight;
  }),
                  hl::io_error);
  CHECK(saved_steps(directory / "run").back() == session.global_step());
}

}  // namespace
