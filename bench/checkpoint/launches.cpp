// Times a session's start and its save, with calls that release 0.1.1 has too: launches DIRECTORY TENSORS FLOATS_EACH

#include <hookline/hookline.hpp>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;

namespace {

struct waits_for_saves {
  static void after_save(hl::session_control& /*session*/) {}
};

}  // namespace

int main(int /*count*/, char** arguments) {
  hl::set_log_sink([](hl::log_level /*level*/, std::string_view /*message*/) {});
  std::vector model(std::atoll(arguments[2]), std::vector<float>(std::atoll(arguments[3])));
  double start = 1e9;
  double save = 1e9;
  for (int launch = 0; launch < 8; ++launch) {
    const auto began = std::chrono::steady_clock::now();
    auto session = hl::monitored_training_session(
        model, {.checkpoint_dir = arguments[1], .save_checkpoint = hl::every_steps{1}, .max_to_keep = 1},
        waits_for_saves{});
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began;
    if (session.was_restored()) start = std::min(start, taken.count());
    save = std::min(save, bench::best_seconds(2, [&] { session.run([] { return 1.0; }); }));
  }
  bench::report("start", start);
  bench::report("save", save);
}
