#include <functional>
#include <numeric>
#include <thread>

#include "counters.hpp"

namespace {

using numbers = std::vector<double>;

auto mean_of_batch(const counters& /*model*/, const numbers& batch) {
  const double mean = std::accumulate(batch.begin(), batch.end(), 0.0) / static_cast<double>(batch.size());
  return hl::metrics(batch.size(), "loss"_k = mean, "size"_k = batch.size());
}

struct call_counter {
  int calls = 0;

  void before_run(auto& /*step*/) { ++calls; }
  void after_run(auto& /*step*/, const auto& /*values*/) { ++calls; }
};

/// Evaluates after every step, and saves after every third.
auto evaluated_session(counters& model, const std::filesystem::path& directory, numbers losses,
                       const hl::evaluator_options& options = {}) {
  const auto last = losses.size();
  return hl::monitored_training_session(model, {.checkpoint_dir = directory, .save_checkpoint = hl::every_steps{3}},
                                        scripted_evaluator(model, std::move(losses), options), hl::stop_at_step{last});
}

}  // namespace

TEST_CASE("an evaluation weights each batch by its number of examples") {
  const std::vector<numbers> batches{{0.5, 0.5, 1}, {}, {2}};
  const auto means = hl::evaluate(counters{}, batches, mean_of_batch);
  CHECK(means["loss"_k] == 1.0);
  CHECK(means["size"_k] == 2.5);
  CHECK(means.examples == 4);
}

TEST_CASE("an evaluation of an endless input takes the batches that it is told to") {
  const auto count_examples = [](const counters&, const auto& batch) { return hl::metrics(batch.size(), "one"_k = 1); };
  CHECK(hl::evaluate(counters{}, hl::shuffled_batches{10, 4}, count_examples, 5).examples == 18);
  CHECK_THROWS_WITH(hl::evaluate(counters{}, hl::shuffled_batches{10, 4}, count_examples, 0), mentions("at least 1"));
}

TEST_CASE("an evaluation with no examples, or with a metric that is no number, is an error") {
  const std::vector<numbers> none;
  const std::vector<numbers> only_empty(2);
  CHECK_THROWS_WITH(hl::evaluate(counters{}, none, mean_of_batch), mentions("no data to evaluate"));
  CHECK_THROWS_WITH(hl::evaluate(counters{}, only_empty, mean_of_batch), mentions("no data to evaluate"));
  CHECK_THROWS_WITH(hl::metrics(-1, "loss"_k = 0), mentions("number of examples"));
  CHECK_THROWS_WITH(hl::metrics(2, "loss"_k = numbers(2)), mentions("a single number"));
}

TEST_CASE("evaluating between steps or from a hook fires no hook and counts no step") {
  captured_log log;
  const std::vector<numbers> batches{{1}, {2}, {6}};
  counters model{};
  call_counter counter;
  hl::evaluator evaluator{hl::every_steps{2}, model, batches, mean_of_batch};
  std::function<void()> from_hook = [] {};
  hl::monitored_session session{model, std::ref(counter), std::ref(evaluator),
                                hl::periodic{hl::every_steps{1}, std::ref(from_hook)}};
  log.clear();
  for (int i = 0; i < 5; ++i) {
    session.run(count_step{&model});
    CHECK(hl::evaluate(model, batches, mean_of_batch)["loss"_k] == 3);
  }
  CHECK(counter.calls == 10);
  CHECK(session.global_step() == 5);
  CHECK(evaluator.latest()->global_step == 4);
  CHECK(log.text() == "eval at step 2: loss = 3, size = 1\neval at step 4: loss = 3, size = 1\n");

  SECTION("and a hook that runs a step instead is refused") {
    from_hook = [&] { session.run(count_step{&model}); };
    CHECK_THROWS_WITH(session.run(count_step{&model}), mentions("cannot run another step"));
  }
}

TEST_CASE("the eval run shows each step once after a crash, and a rerun adds no file") {
  const captured_log log;
  const scratch_directory directory;
  counters model{};
  const auto train_until_crash = [&](numbers losses, std::int64_t crash) {
    evaluated_session(model, directory.path(), std::move(losses)).train([&] {
      if (++model.weights == crash) throw hl::error{"crash"};
    });
  };
  CHECK_THROWS_WITH(train_until_crash({1, 2, 3, -4, -5, -6}, 6), "crash");
  CHECK(curve_of(directory / "eval", "loss").size() == 5);

  train_until_crash({0, 0, 0, 4, 5, 6}, 0);
  CHECK(curve_of(directory / "eval", "loss") == curve{{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6}});
  train_until_crash({0, 0, 0, 4, 5, 6}, 0);
  CHECK(event_files_in(directory / "eval") == 2);
}

TEST_CASE("evaluations are on disk before their step's checkpoint is") {
  const captured_log log;
  const scratch_directory directory;
  counters model{};
  auto session = evaluated_session(model, directory.path(), {1, 2, 3, 4}, {.name = "test"});
  for (int i = 0; i < 3; ++i) session.run(count_step{&model});
  for (int i = 0; i < 30'000 && hl::latest_step(directory.path()) != 3; ++i) std::this_thread::sleep_for(1ms);
  CHECK(steps_of(curve_of(directory / "eval_test", "loss")) == step_list{1, 2, 3});
}

TEST_CASE("an eval run that cannot be written is an error, and costs no checkpoint") {
  const captured_log log;
  const scratch_directory directory;
  write_file(directory / "eval", "in the way");
  counters model{};
  CHECK_THROWS_WITH(evaluated_session(model, directory.path(), {1, 2, 3}).train(count_step{&model}), mentions("eval"));
  CHECK(hl::latest_step(directory.path()) == 1);
}

TEST_CASE("an evaluation's name cannot lead out of the summary directory") {
  counters model{};
  CHECK_THROWS_WITH(scripted_evaluator(model, {}, {.name = "/../other"}), mentions("'/../other'"));
}

TEST_CASE("a mean summary covers the steps since the summary before, across a resume") {
  const captured_log log;
  const scratch_directory directory;
  for (const int last : {6, 12}) {
    counters model{};
    hl::monitored_training_session(model, {.checkpoint_dir = directory.path(), .save_summaries = hl::every_steps{4}},
                                   hl::mean_summary<"loss">{})
        .train([last](auto& step) {
          if (step.number() == last) step.request_stop();
          return step.number();
        });
  }
  CHECK(curve_of(directory.path(), "loss/mean") == curve{{1, 1}, {4, 3}, {8, 6.5F}, {12, 10.5F}});
}
