#include <limits>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

struct descent {
  BOOST_HANA_DEFINE_STRUCT(descent, (float, weight), (float, unused), (float, rate));
};

/// The loss comes before the update, a roll-back halves the rate in the state, and a save comes every 10 steps.
struct rolling_back {
  scratch_directory scratch;
  captured_log log;
  descent model{};
  int callbacks = 0;
  std::int64_t bad_step = 50;
  float highest_safe_rate = 4;
  std::function<void()> spoil = [this] { model.weight = std::numeric_limits<float>::quiet_NaN(); };
  std::int64_t signal_step = 0;
  std::int64_t max_to_keep = 1;
  std::int64_t last_step = 70;
  hl::cadence saves = hl::every_steps{10};
  std::function<bool(std::int64_t)> has_bad_loss = [](std::int64_t) { return false; };

  hl::run_result launch(const char* directory = "run") {
    model = {0, 0, 8};
    const auto halve = [this](const hl::non_finite_error&) {
      model.rate /= 2;
      ++callbacks;
    };
    return hl::monitored_session{model, hl::session_options{.recovery = {5, 0s}}, hl::nan_guard<"loss">{halve},
                                 hl::checkpoint_saver{scratch / directory, saves, {.max_to_keep = max_to_keep}},
                                 hl::stop_at_step{last_step}}
        .train([&](auto& step) {
          const float loss = model.weight + (step.number() % 10 == 7 ? model.unused : 0);
          model.weight += model.rate;
          if (step.number() == bad_step && model.rate > highest_safe_rate) spoil();
          if (step.number() == signal_step) step.session().interrupt(SIGTERM);
          return has_bad_loss(step.number()) ? std::numeric_limits<float>::quiet_NaN() : loss;
        });
  }
};

TEST_CASE_METHOD(rolling_back, "a roll-back goes past a checkpoint that overflowed, and keeps that file") {
  max_to_keep = GENERATE(1, 5);
  float* overflows = GENERATE(0, 1) == 0 ? &model.weight : &model.unused;
  spoil = [&] { *overflows = std::numeric_limits<float>::infinity(); };
  CHECK(launch().finished());
  CHECK(callbacks == 1);
  CHECK(model.weight == (40 * 8) + (30 * 4));
  CHECK(std::filesystem::exists(scratch / "run/ckpt-50.safetensors.abandoned"));
}

TEST_CASE_METHOD(rolling_back, "a NaN that a save finds in the state is rolled back from") {
  CHECK(launch().finished());
  CHECK(callbacks == 1);
  CHECK(model.weight == (40 * 8) + (30 * 4));
}

TEST_CASE_METHOD(rolling_back, "the changes of several roll-backs add up") {
  bad_step = 45;
  highest_safe_rate = 1;
  CHECK(launch().finished());
  CHECK(callbacks == 3);
  CHECK(model.weight == (40 * 8) + (30 * 1));
}

TEST_CASE_METHOD(rolling_back, "an interruption does not change where a roll-back goes") {
  bad_step = 44;
  launch("unbroken");
  const float expected = model.weight;

  for (signal_step = 41; signal_step <= 43; ++signal_step) CHECK(launch().exit_code() == 128 + SIGTERM);
  signal_step = 0;
  CHECK(launch().finished());
  CHECK(model.weight == expected);
}

TEST_CASE_METHOD(rolling_back, "a checkpoint that was rolled back to keeps its changes, even if the next step fails") {
  max_to_keep = 5;
  bad_step = 45;
  has_bad_loss = [&](std::int64_t step) { return step == 41 && model.rate == 4; };
  CHECK(launch().finished());
  CHECK(model.weight == (40 * 8) + (30 * 2));
}

TEST_CASE_METHOD(rolling_back, "a NaN that the final save finds is rolled back from") {
  bad_step = last_step = 45;
  CHECK(launch().finished());
  CHECK(model.weight == (40 * 8) + (5 * 4));
}

TEST_CASE_METHOD(rolling_back, "a roll-back keeps a finished launch, and an interrupted one if saves go by time") {
  bad_step = 45;
  SECTION("finished") { last_step = 43; }
  SECTION("interrupted") {
    saves = hl::every{1h};
    signal_step = 43;
  }
  launch();
  last_step = 70;
  CHECK(launch().finished());
  CHECK(model.weight == (43 * 8) + (27 * 4));
}

}  // namespace
