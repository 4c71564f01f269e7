#include <random>
#include <string>
#include <utility>
#include <vector>

#include "counters.hpp"
#include "released_trainer.hpp"

namespace {

/// An engine in one state has many texts, and each standard library writes its own choice of them.
std::vector<hl::state_entry> with_engines_saved_again(std::vector<hl::state_entry> entries) {
  for (auto& entry : entries) {
    if (!entry.name.ends_with("rng")) continue;
    std::mt19937 engine;
    const auto name = std::exchange(entry.name, hl::entries_of(engine).at(0).name);
    hl::detail::restore_entries({&entry, 1}, engine, {}, "the stored run");
    entry = hl::entries_of(engine).at(0);
    entry.name = name;
  }
  return entries;
}

}  // namespace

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
  CHECK(hl::first_difference(with_engines_saved_again(expected.entries()), without_additions).value_or("none") ==
        "none");
}
