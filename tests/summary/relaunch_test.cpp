// TensorBoard goes by a tag's first value, which an earlier launch may have written.

#include "helpers.hpp"

#include <hookline/summary/detail/hparams_update.hpp>

namespace {

void relaunch(const scratch_directory& run, const std::function<void(hl::event_file_writer&)>& write) {
  hl::event_file_writer writer{run.path()};
  write(writer);
  writer.close();
}

/// The hyperparameters that TensorBoard shows: those that it reads first.
hl::text_map shown_hparams(const scratch_directory& run) {
  for (const auto& event : hl::read_events(run.path())) {
    for (const auto& value : event.values) {
      if (value.tag == "_hparams_/session_start_info") return hl::detail::hparams_in(value.metadata.content);
    }
  }
  return {};
}

constexpr std::int64_t steps_of_large_run = 60'000;

}  // namespace

TEST_CASE("a tag keeps the kind that an earlier launch gave it", "[summary]") {
  const scratch_directory run;
  const std::int64_t steps = GENERATE(as<std::int64_t>{}, 1, steps_of_large_run);
  relaunch(run, [&](auto& writer) {
    log_steps(writer, 1, steps);
    writer.flush();
    writer.histogram("late", std::vector{1.F}, steps);
  });
  CHECK(std::filesystem::exists(run / ".hookline.tags") == (steps > 1));
  relaunch(run, [](auto& writer) { writer.text("note", "a", 1); });

  SECTION("with the list of tags as it was written") {}
  SECTION("with a damaged list") { write_file(run / ".hookline.tags", std::string(100, 'x')); }
  relaunch(run, [](auto& writer) {
    CHECK_THROWS_WITH(writer.scalar("late", 1, 2), mentions("an earlier launch used the tag 'late' for histograms"));
    CHECK_THROWS_WITH(writer.histogram("loss", 1, 2), mentions("'loss' for scalars"));
    CHECK_THROWS_WITH(writer.scalar("note", 1, 2), mentions("'note' for text"));
    writer.histogram("late", 1, 2);
  });
}

TEST_CASE("a tag is free again once the file that used it is deleted", "[summary]") {
  const scratch_directory run;
  relaunch(run, [](auto& writer) { log_steps(writer, 1, steps_of_large_run); });
  std::filesystem::remove(files_in(run.path()).at(0));
  CHECK_NOTHROW(relaunch(run, [](auto& writer) { writer.histogram("loss", 1, 1); }));
}

TEST_CASE("the hyperparameters that are read first are the latest, and a change is logged", "[summary]") {
  const scratch_directory run;
  const captured_log log;
  const std::int64_t steps = GENERATE(as<std::int64_t>{}, 1, steps_of_large_run);
  const auto launch_with = [&](const std::vector<hl::hparam>& values) {
    relaunch(run, [&](auto& writer) {
      writer.hparams(values);
      log_steps(writer, 1, steps);
    });
  };
  launch_with({{"rate", 0.1}, {"depth", 2}});
  launch_with({{"depth", 2}, {"rate", 0.1}});
  CHECK(log.text().empty());
  CHECK(files_in(run.path()).size() == 2);

  launch_with({{"rate", 0.01}, {"depth", 2}});
  CHECK(shown_hparams(run) == hl::text_map{{"depth", "2"}, {"rate", "0.01"}});
  CHECK_THAT(log.text(), mentions("rate was 0.1, and is now 0.01"));
  launch_with({{"rate", 0.1}, {"depth", 2}});
  CHECK(shown_hparams(run).at("rate") == "0.1");
  launch_with({{"rate", 0.1}, {"depth", 2}});
  CHECK(files_in(run.path()).size() == 5 + 2);
}
