#include "counters.hpp"
#include "released_trainer.hpp"

TEST_CASE("a run that release 0.1.1 left half done finishes as that release would have finished it") {
  const int replicas = GENERATE(1, 3);
  const std::string stored = HOOKLINE_TESTS_DIR "/training/release-0.1.1/" + std::to_string(replicas) +
                             (replicas == 1 ? "-replica" : "-replicas");
  const scratch_directory scratch;
  const captured_log log;
  std::filesystem::copy(stored, scratch / "run");

  released::train_on(replicas, scratch / "run");

  CHECK_THAT(log.text(), mentions("resuming at step 150") && !mentions("starts fresh") && !mentions("is skipped"));
  const hl::tensor_file expected{stored + ".safetensors"};
  const hl::tensor_file found{hl::checkpoint_path(scratch / "run", released::last_step)};
  CHECK(expected.find("hookline/hooks/noise_level") != nullptr);
  auto without_additions = found.entries();
  std::erase_if(without_additions, [&](const hl::state_entry& entry) {
    const bool is_the_sessions = entry.name == hl::launch_start::prefix || entry.name.starts_with("hookline/session/");
    return is_the_sessions && expected.find(entry.name) == nullptr;
  });
  CHECK(hl::first_difference(expected.entries(), without_additions).value_or("none") == "none");
}
