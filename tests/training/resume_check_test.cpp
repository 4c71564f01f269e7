#include "counters.hpp"

#include <unordered_map>

namespace {

struct edited_launch {
  bool is_edited;

  void after_create_session(hl::session_control& session, hl::coordinator& /*coord*/) const {
    if (is_edited) session.expect_difference();
  }
};

struct launch {
  std::int64_t killed_at = 75;
  float loss_error = 0;
  float norm_error = 0;
  bool is_edited = false;
};

/// Saves every 50 steps and logs every 10, until it is killed. Returns the log.
std::string log_of(const scratch_directory& run, const launch& how) {
  const captured_log log;
  static float timing = 0;
  toy model{};
  auto session = hl::monitored_training_session(
      model,
      {.checkpoint_dir = run.path(), .save_checkpoint = hl::every_steps{50}, .save_summaries = hl::every_steps{10}},
      edited_launch{how.is_edited}, hl::chief_only{hl::nan_guard<"norm">{}});
  CHECK_THROWS_WITH(session.train([&](auto& step) {
    if (step.number() > how.killed_at) throw std::runtime_error{"killed"};
    ++model.weight;
    return step.outputs("loss"_k = model.weight + how.loss_error, "norm"_k = 1 + how.norm_error,
                        "seconds"_k = ++timing);
  }),
                    "killed");
  return log.text();
}

struct keyed_weights {
  using table = std::unordered_map<int, float>;
  BOOST_HANA_DEFINE_STRUCT(keyed_weights, (table, weights), (float, total));
};

}  // namespace

TEST_CASE("a resume is compared with the launch that was killed") {
  const scratch_directory run;
  CHECK_THAT(log_of(run, {}), !mentions("matched") && !mentions("nothing to check"));

  SECTION("and matches, whatever the timings") {
    CHECK_THAT(log_of(run, {.killed_at = 95}), mentions("4 values matched") && !mentions("differs"));
    CHECK_THAT(log_of(run, {.killed_at = 105}), mentions("8 values matched") && !mentions("differs"));
    CHECK_THAT(log_of(run, {.killed_at = 125}), mentions("nothing to check"));
  }
  SECTION("and its loss differs") {
    const auto log = log_of(run, {.loss_error = 20});
    CHECK_THAT(log, mentions("differs at step 60: 'loss' is 80, and was 60") && mentions("difference of 0.25") &&
                        mentions("unordered_map") && mentions("GPU"));
    CHECK(log.find("differs") == log.rfind("differs"));
  }
  SECTION("and a guarded output differs") { CHECK_THAT(log_of(run, {.norm_error = 1}), mentions("'norm' is 2")); }
  SECTION("unless either launch was edited") {
    CHECK_THAT(log_of(run, {.loss_error = 1, .is_edited = true}), !mentions("differs") && !mentions("to check"));
    CHECK_THAT(log_of(run, {}), mentions("nothing to check"));
  }
  SECTION("but not with steps that a START abandoned") {
    hl::event_file_writer writer{run.path()};
    for (const int error : {5, 0}) {
      writer.start_at(41);
      for (int step = 41; step <= 90; ++step) {
        writer.scalar("loss", step + error, step);
        for (int other = 0; other < 100; ++other) writer.scalar("other", 0, step);
      }
    }
    writer.close();
    CHECK_THAT(log_of(run, {.killed_at = 95}), mentions("4 values matched") && !mentions("differs"));
  }
}

TEST_CASE("verify_resume names an unordered_map whose order a restore changes") {
  const captured_log log;
  const auto grow_and_walk = [](keyed_weights& model, auto& step) {
    model.weights[static_cast<int>(step.number() * 37 % 101)] = static_cast<float>(step.number());
    for (const auto& item : model.weights) model.total = (model.total / 2) + item.second;
  };
  CHECK_THAT(hl::verify_resume([] { return keyed_weights{}; }, grow_and_walk, 20).difference,
             mentions("the unordered_map 'weights'"));
}
