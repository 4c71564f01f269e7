#include <hookline/support/os/directory.hpp>

#include "catch.hpp"
#include "scratch.hpp"
#include "toy.hpp"

TEST_CASE("a run resumes in a directory whose path is long and not ASCII, and says that path in UTF-8") {
  const scratch_directory scratch;
  const captured_log log;
  const auto deep = scratch / std::string(200, 'a') / std::string(200, 'b');
  const auto run = deep / u8"Läufe 学習 🙂";
  const std::string name = "L\xC3\xA4ufe \xE5\xAD\xA6\xE7\xBF\x92 \xF0\x9F\x99\x82";
  toy model{};
  for (const int last_step : {3, 6}) {
    model = {};
    hl::monitored_training_session(model,
                                   {.checkpoint_dir = run,
                                    .save_checkpoint = hl::every_steps{1},
                                    .save_summaries = hl::every_steps{1},
                                    .max_to_keep = 2},
                                   hl::stop_at_step{last_step})
        .train([&] { return ++model.weight; });
  }
  CHECK(model.weight == 6);
  CHECK(saved_steps(run) == step_list{5, 6});
  CHECK(hl::detail::names_in(deep) == std::vector{name});
  CHECK_THAT(log.text(), mentions("resuming at step 3") && mentions(name) && !mentions("warning"));
  std::string logged_path;
  for (const auto& event : hl::read_events(run)) {
    if (event.session && !event.session->checkpoint_path.empty()) logged_path = event.session->checkpoint_path;
  }
  CHECK_THAT(logged_path, mentions(name));
  CHECK_THROWS_WITH(hl::load_state(run / "missing", model), mentions(name));
}
