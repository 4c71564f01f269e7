#include "counters.hpp"

#include <future>

namespace {

struct logs_in_begin {
  static void begin(auto& session) { session.writer().scalar("early", 1, 0); }
};

struct hanging_sink : hl::event_sink {
  std::shared_future<void> released;
  int writes_before_hanging = 0;

  void write(std::span<const std::byte> /*records*/) override {
    if (writes_before_hanging-- <= 0) released.wait();
  }
};

}  // namespace

TEST_CASE("the chief refuses to be told how to save, and not where") {
  toy model{};
  const auto start = [&](const hl::training_options& options) {
    hl::monitored_training_session(model, options).close();
  };
  CHECK_THROWS_WITH(start({.save_checkpoint = hl::every(600s)}), mentions("save_checkpoint was given"));
  CHECK_THROWS_WITH(start({.max_to_keep = 5}), mentions("max_to_keep was given"));
  CHECK_THROWS_WITH(start({.keep_checkpoint_every = 2h}), mentions("checkpoint_dir is empty"));
  CHECK_NOTHROW(start({}));
  CHECK_NOTHROW(start({.save_checkpoint = hl::never, .max_to_keep = 3}));
  CHECK_NOTHROW(start({.is_chief = false, .save_checkpoint = hl::every_steps{1}}));
}

TEST_CASE("a launch that does not save leaves the curves of the run that it restores from") {
  const captured_log log;
  const scratch_directory scratch;
  hl::training_options options{.checkpoint_dir = scratch / "run",
                               .summary_dir = GENERATE(false, true) ? scratch / "logs" : "",
                               .save_checkpoint = hl::every_steps{4},
                               .save_summaries = hl::every_steps{1},
                               .save_in_background = false};
  const auto logs = options.summary_directory();
  toy model{};
  auto live = hl::monitored_training_session(model, options);
  for (int step = 1; step <= 7; ++step) live.run(add_one(model));
  live.writer().flush();

  options.save_checkpoint = hl::never;
  const auto try_a_step = [&] {
    toy other{};
    auto session = hl::monitored_training_session(other, options, logs_in_begin{});
    session.run([] { return -1; });
    return session.writer().directory();
  };
  const auto place = try_a_step();
  CHECK(curve_of(place, "loss") == curve{{5, -1}});
  CHECK(curve_of(place, "early").size() == 1);
  CHECK_THAT(log.text(), mentions(place.string()));

  live.run(add_one(model));
  live.close();
  CHECK(try_a_step() != place);
  CHECK(curve_of(logs, "loss") == curve{{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6}, {7, 7}, {8, 8}});
  CHECK(curve_of(logs, "early").empty());

  options.summary_dir = scratch / "unused";
  CHECK(try_a_step() == scratch / "unused");
}

TEST_CASE("the preset gives a csv_writer a table in the run's directory") {
  const captured_log log;
  const scratch_directory scratch;
  toy model{};
  hl::training_options options{.checkpoint_dir = scratch / "run", .save_summaries = hl::every_steps{1}};
  hl::monitored_training_session<hl::csv_writer>(model, options, hl::stop_at_step{2}).train(add_one(model));
  const auto table = read_file(scratch / "run/scalars.csv");
  CHECK_THAT(table, mentions("2,\"loss\",2"));

  options.save_checkpoint = hl::never;
  hl::monitored_training_session<hl::csv_writer>(model, options, hl::stop_at_step{3}).train(add_one(model));
  CHECK(read_file(scratch / "run/scalars.csv") == table);

  write_file(scratch / "run/scalars.csv", table + "1E+03,loss,1,1\n");
  options.save_checkpoint = hl::every_steps{1};
  CHECK_THROWS_WITH(hl::monitored_training_session<hl::csv_writer>(model, options, hl::stop_at_step{3}),
                    mentions("1E+03"));
}

TEST_CASE("summaries that hang stop neither training nor checkpoints, nor the end of the run") {
  const captured_log log;
  const scratch_directory run;
  std::promise<void> release;
  const auto sink = std::make_shared<hanging_sink>();
  sink->released = release.get_future().share();
  sink->writes_before_hanging = GENERATE(0, 2);
  toy model{};
  {
    auto session = hl::monitored_training_session(
        model, hl::event_file_writer{sink, {.max_queue = 4, .max_stall = 10ms, .give_up_at_close = 10ms}},
        {.checkpoint_dir = run.path(), .save_checkpoint = hl::every_steps{20}, .save_summaries = hl::every_steps{1}},
        hl::stop_at_step{60});
    CHECK_THROWS_WITH(session.train(add_one(model)), mentions("does not answer"));
  }
  CHECK(saved_steps(run.path()) == step_list{0, 20, 40, 60});
  CHECK_THAT(log.text(), mentions("only in memory") && mentions("to 60, which had to be dropped"));
  release.set_value();
  while (sink.use_count() > 1) std::this_thread::yield();
}
