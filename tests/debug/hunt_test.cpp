#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/feed.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <source_location>

#include "fixtures.hpp"

namespace {

constexpr float infinite = std::numeric_limits<float>::infinity();

struct tank {
  BOOST_HANA_DEFINE_STRUCT(tank, (float, level), (float, spare), (std::vector<float>, history));
};

/// Drains one unit a step and takes the log of the level, which reaches zero at step 37.
struct draining {
  tank model{37, 0, {}};
  std::function<void(std::int64_t)> meddle = [](std::int64_t) {};
  std::uint_least32_t line = 0;
  scratch_directory scratch;

  float operator()(auto& step) {
    model.history.push_back(--model.level);
    const std::array<float, 4> logs{1, 1, std::log(model.level), 1};
    step.watch("level", model.level);
    line = std::source_location::current().line() + 1;
    step.watch("logs", hl::tensor_view{logs.data(), {2, 2}});
    step.watch("later", logs[2] * 0);
    step.summary().scalar("level", model.level);
    meddle(step.number());
    return logs[2];
  }

  std::int64_t train_until_it_fails() {
    try {
      hl::monitored_training_session(model,
                                     {.checkpoint_dir = scratch.path(),
                                      .save_checkpoint = hl::every_steps{10},
                                      .save_summaries = hl::every_steps{1}},
                                     hl::nan_guard<"loss">{})
          .train(*this);
    } catch (const hl::non_finite_error& failure) {
      return failure.step();
    }
    return 0;
  }

  hl::hunt_result hunt(std::int64_t bad_step, const std::string& ignore = "") {
    return hl::hunt_non_finite(model, {scratch.path(), bad_step, ignore}, *this);
  }

  [[nodiscard]] std::map<std::string, std::string> files() const {
    std::map<std::string, std::string> contents;
    for (const auto& name : files_in(scratch.path())) contents[name] = read_file(scratch / name);
    return contents;
  }
};

}  // namespace

TEST_CASE("the hunt names the first tensor that is not finite, with its index and its line", "[hunt]") {
  draining run;
  const auto bad_step = run.train_until_it_fails();
  const auto files = run.files();
  const auto found = run.hunt(bad_step);

  REQUIRE(found.origin);
  CHECK(found.restored_step == 30);
  CHECK(found.origin->step == 37);
  CHECK(found.origin->name == "logs");
  CHECK(found.origin->index == hl::extents{1, 0});
  CHECK(found.origin->source.ends_with(fmt::format("hunt_test.cpp:{}", run.line)));
  check_says(found.message, "holds -inf at [1, 0]\n  'level' (F32[]");
  CHECK(run.model.history.size() == 37);
  CHECK((run.files() == files));
}

TEST_CASE("the hunt passes over a damaged checkpoint and leaves it where it is", "[hunt]") {
  const captured_log log;
  draining run;
  run.train_until_it_fails();
  std::filesystem::resize_file(hl::checkpoint_path(run.scratch.path(), 30), 100);
  const auto files = run.files();
  CHECK(run.hunt(37).restored_step == 20);
  CHECK((run.files() == files));
}

TEST_CASE("the hunt starts before an infinity that was saved", "[hunt]") {
  draining run;
  run.meddle = [&](std::int64_t step) { run.model.spare = step >= 17 ? infinite : 0; };
  const auto found = run.hunt(run.train_until_it_fails());
  REQUIRE(found.origin);
  CHECK(found.restored_step == 10);
  CHECK(found.origin->step == 17);
  CHECK(found.origin->name == "state/spare");
  check_says(found.message, "pass more of the step's tensors to step.watch");
}

TEST_CASE("the hunt excuses state that was never finite, and names that it is told to ignore", "[hunt]") {
  draining run;
  run.model.spare = infinite;
  run.train_until_it_fails();
  CHECK(run.hunt(37).origin.value().name == "logs");
  CHECK(run.hunt(37, "logs").origin.value().name == "later");
  CHECK(run.hunt(37, "logs|later").origin.value().name == "outputs/loss");
}

TEST_CASE("the hunt reports a find in a step that throws, and throws any other error on", "[hunt]") {
  draining run;
  run.train_until_it_fails();
  std::int64_t throws_at = 37;
  run.meddle = [&](std::int64_t step) {
    if (step == throws_at) throw hl::error{"its own check"};
  };
  CHECK(run.hunt(37).origin.value().name == "logs");
  throws_at = 33;
  CHECK(error_of([&] { run.hunt(37); }) == "its own check");
}

TEST_CASE("the hunt says so when the fault does not come again, or when it cannot start", "[hunt]") {
  const captured_log log;
  draining run;
  check_says(error_of([&] { run.hunt(37); }), "has no sound checkpoint from before step 37");
  run.train_until_it_fails();
  const auto found = run.hunt(30);
  CHECK_FALSE(found.origin);
  check_says(found.message, "Replayed from step 20 to step 30, and everything was finite");

  const auto hunt_and_save = [&] {
    return hl::hunt_non_finite(run.model, {run.scratch.path(), 37}, [] {}, hl::checkpoint_saver{run.scratch / "new"});
  };
  check_says(error_of(hunt_and_save), "a hunt must not save");
  CHECK(hl::list_checkpoints(run.scratch / "new").empty());
}

TEST_CASE("the hunt replays the same batches and the same feeds", "[hunt]") {
  const scratch_directory scratch;
  std::vector<float> batches(50);
  std::iota(batches.begin(), batches.end(), 1.F);
  const hl::feed offset{[](std::int64_t step) { return hl::feeds("offset"_k = static_cast<float>(46 - step)); }};
  float sum = 0;
  const auto take_step = [&](auto& step, float batch) {
    const float ratio = 1 / (batch - step["offset"_k]);
    step.watch("ratio", ratio);
    return sum += ratio;
  };
  const auto train = [&] {
    hl::monitored_session{sum, hl::checkpoint_saver{scratch.path(), hl::every_steps{10}}, offset,
                          hl::nan_guard<"loss">{}}
        .train(batches, take_step);
  };
  check_says(error_of(train), "at step 23");

  const auto found = hl::hunt_non_finite(sum, {scratch.path(), 50}, batches, take_step, offset);
  REQUIRE(found.origin);
  CHECK(found.restored_step == 20);
  CHECK(found.origin->step == 23);
  CHECK(found.origin->name == "ratio");
}
