#include "counters.hpp"

namespace {

struct sharing_summaries {
  scratch_directory scratch;
  captured_log log;

  void launch(const hl::training_options& options, std::int64_t last_step) {
    counters model{};
    hl::monitored_training_session(model, options, hl::stop_at_step{last_step}).train([&] { return ++model.weights; });
  }
};

TEST_CASE_METHOD(sharing_summaries,
                 "a second run with the same summary directory leaves the first one's curves alone") {
  const auto logs = scratch / GENERATE("logs", "first");
  const hl::training_options first{.checkpoint_dir = scratch / "first", .summary_dir = logs};
  hl::training_options second{.checkpoint_dir = scratch / "second", .summary_dir = logs};
  if (GENERATE(false, true)) second.start_from = hl::checkpoint_path(scratch / "first", 0);
  launch(first, 300);
  launch(second, 100);
  launch(first, 400);
  launch(second, 200);

  CHECK(steps_of(curve_of(logs, "loss")) == step_list{1, 100, 200, 300, 400});
  std::vector<step_list> others;
  for (const auto& item : std::filesystem::directory_iterator{logs}) {
    if (item.is_directory()) others.push_back(steps_of(curve_of(item.path(), "loss")));
  }
  CHECK(others == std::vector(1, step_list{1, 100, 200}));
}

#ifndef _WIN32  // There, a directory stays in place while a file in it is open.
TEST_CASE_METHOD(sharing_summaries, "the curves go with a directory that is moved before they were first synced") {
  counters model{};
  hl::monitored_training_session(model, {.checkpoint_dir = scratch / "run", .save_in_background = false},
                                 hl::stop_at_step{300})
      .train([&](auto& step) {
        if (step.number() == 150) {
          step.session().writer().flush();
          std::filesystem::rename(scratch / "run", scratch / "moved");
        }
        return ++model.weights;
      });
  CHECK(steps_of(curve_of(scratch / "moved", "loss")) == step_list{1, 100, 200, 300});
  CHECK_FALSE(std::filesystem::exists(scratch / "run"));
}
#endif

}  // namespace
