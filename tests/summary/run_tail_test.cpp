#include "helpers.hpp"

#include <random>

namespace {

step_list steps_left_in(hl::run_tail& tail) {
  step_list steps;
  while (const auto* event = tail.next()) {
    if (!event->values.empty() && event->values[0].tag == "loss") steps.push_back(event->step);
  }
  return steps;
}

}  // namespace

TEST_CASE("a tail starts at any step, among events of any size, over several launches", "[summary]") {
  const scratch_directory run;
  std::mt19937 random{1};
  for (const auto& [first, last] : {std::pair{1, 1500}, {1001, 2000}}) {
    hl::event_file_writer writer{run.path()};
    writer.start_at(first);
    for (int step = first; step <= last; ++step) {
      log_steps(writer, step, step);
      if (random() % 50 == 0) writer.text("text", std::string(random() % 100'000, step % 2 == 0 ? 'x' : '\0'), step);
      if (random() % 50 == 0) writer.log_checkpoint("late", step / 2);
      if (random() % 50 == 0) writer.hparams({{"rate", 1}});
    }
  }
  const auto last_file = files_in(run.path()).back();
  write_file(last_file, read_file(last_file) + std::string(GENERATE(0, 300), '\0'));
  for (const int step : {1001, 1002, 1333, 1777, 2000, 2001}) {
    hl::run_tail tail{run.path()};
    tail.seek(step);
    CHECK(steps_left_in(tail) == steps_from(step, 2000));
  }
  hl::run_tail tail{run.path()};
  tail.seek(700);
  CHECK_FALSE(tail.skip_abandoned(700));
  CHECK(tail.next()->step == 700);
  CHECK(tail.skip_abandoned(1200));
  CHECK(steps_left_in(tail) == steps_from(1001, 2000));
}

TEST_CASE("a tail leaves out what is written after it was made", "[summary]") {
  const scratch_directory scratch;
  CHECK(hl::run_tail{scratch / "missing"}.next() == nullptr);
  hl::event_file_writer writer{scratch.path()};
  log_steps(writer, 1, 3);
  writer.flush();
  hl::run_tail tail{scratch.path()};
  log_steps(writer, 4, 5);
  writer.flush();
  tail.seek(2);
  CHECK(steps_left_in(tail) == step_list{2, 3});
}
