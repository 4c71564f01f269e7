#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

using calls = std::vector<std::string>;

struct noting_monitor : hl::monitor {
  noting_monitor(calls& into, std::string own_name, std::vector<std::string> keys = {}, std::int64_t last = 0)
      : notes{into}, name{std::move(own_name)}, wanted{std::move(keys)}, stop_at{last} {}

  void on_begin(std::optional<std::int64_t> /*max_steps*/) override { notes.push_back(name + ".begin"); }
  std::vector<std::string> on_step_begin(std::int64_t step) override {
    notes.push_back(fmt::format("{}.step_begin {}", name, step));
    return wanted;
  }
  bool on_step_end(std::int64_t step, const hl::monitor_outputs& outputs) override {
    notes.push_back(fmt::format("{}.step_end loss={}", name, hl::scalar_value(outputs.at("loss"))));
    return step == stop_at;
  }
  void on_post_step(std::int64_t /*step*/, hl::session_control& /*session*/) override {
    notes.push_back(name + ".post_step");
  }
  void on_end(hl::session_control& /*session*/) override { notes.push_back(name + ".end"); }

  calls& notes;
  std::string name;
  std::vector<std::string> wanted;
  std::int64_t stop_at;
};

template <class... Monitors>
hl::run_result run_monitors(bool is_chief, int& unwanted, const std::shared_ptr<Monitors>&... monitors) {
  toy model{};
  return hl::monitored_session{model, hl::session_options{.is_chief = is_chief}, hl::monitor_adapter{{monitors...}},
                               hl::stop_at_step{10}}
      .train(
          [&](auto& step) { return step.outputs("loss"_k = ++model.weight, "dear"_k = [&] { return ++unwanted; }); });
}

TEST_CASE("monitors are called in order, see each other's outputs, and can stop the run") {
  calls notes;
  int unwanted = 0;
  const auto result = run_monitors(true, unwanted, std::make_shared<noting_monitor>(notes, "A", calls{}, 1),
                                   std::make_shared<noting_monitor>(notes, "B", calls{"loss"}));
  CHECK(notes == calls{"A.begin", "B.begin", "A.step_begin 1", "B.step_begin 1", "A.step_end loss=1",
                       "B.step_end loss=1", "A.post_step", "B.post_step", "A.end", "B.end"});
  CHECK(result.global_step == 1);
  CHECK(unwanted == 0);
}

TEST_CASE("a worker drops its monitors, and a key that the step lacks is an error") {
  calls notes;
  int unwanted = 0;
  const auto misspelt = std::make_shared<noting_monitor>(notes, "A", calls{"los"});
  run_monitors(false, unwanted, misspelt);
  CHECK(notes.empty());
  CHECK_THROWS_WITH(run_monitors(true, unwanted, misspelt), mentions("'los'"));
}

TEST_CASE("an every-n monitor is active on its first steps, every n after, and once more at the end") {
  struct every_three : hl::every_n_monitor {
    every_three() : every_n_monitor{3, 2} {}
    std::vector<std::string> every_n_step_begin(std::int64_t /*step*/) override { return {"dear"}; }
    void every_n_post_step(std::int64_t step, hl::session_control& /*session*/) override { active.push_back(step); }
    step_list active;
  };
  const auto monitor = std::make_shared<every_three>();
  int worked_out = 0;
  run_monitors(true, worked_out, monitor);
  CHECK(monitor->active == step_list{1, 2, 5, 8, 10});
  CHECK(worked_out == 4);
}

TEST_CASE("a monitor refuses calls out of order") {
  toy model{};
  hl::monitored_session session{model};
  hl::monitor plain;
  CHECK_THROWS_WITH(plain.end(session), mentions("without a begin"));
  plain.begin();
  CHECK_THROWS_WITH(plain.begin(), mentions("twice"));
  CHECK_THROWS_WITH(plain.step_begin(-1), mentions("negative"));
  plain.step_begin(1);
  CHECK_THROWS_WITH(plain.step_end(2, {}), mentions("follows no step_begin"));
}

}  // namespace
