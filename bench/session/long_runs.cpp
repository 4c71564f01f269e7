// What must stay level as a run grows: start-up among many checkpoints, many restarts, a billion steps. Also how well
// the prefetcher hides a loader.

#include <hookline/hookline.hpp>
#include <hookline/support/detail/temporary_directory.hpp>

#include <sys/resource.h>

#include <filesystem>
#include <iterator>
#include <thread>

#include "measure.hpp"

namespace hl = hookline;
using namespace std::chrono_literals;

namespace {

/// Launches a job that has so many steps to go, and returns the time from open to close.
double launch(const std::filesystem::path& directory, std::int64_t steps, std::int64_t keep, hl::cadence saves) {
  float weight = 0;
  return bench::seconds([&] {
    hl::monitored_training_session(weight, {.checkpoint_dir = directory, .save_checkpoint = saves, .max_to_keep = keep},
                                   hl::stop_after_steps{steps})
        .train([&] { return weight = (weight / 2) + 1; });
  });
}

void many_checkpoints() {
  for (const int files : {10, 10'000}) {
    const hl::detail::temporary_directory directory;
    launch(directory.path(), files, 0, hl::every_steps{1});
    bench::report(fmt::format("launch among {}", files),
                  1e3 * bench::best_seconds(5, [&] { launch(directory.path(), 1, 0, hl::every(1h)); }));
  }
}

void many_restarts() {
  const hl::detail::temporary_directory directory;
  double fastest = 1;
  for (int restart = 1; restart <= 1000; ++restart) {
    fastest = std::min(fastest, launch(directory.path(), 100, 5, hl::every(1h)));
    if (restart == 20 || restart == 1000) bench::report(fmt::format("restart {}", restart), 1e3 * fastest);
    if (restart % 20 == 0) fastest = 1;
  }
}

void billion_steps() {
  const auto report_use = [](hl::session_control& session) {
    rusage use{};
    ::getrusage(RUSAGE_SELF, &use);
    const auto files = std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
    bench::report(fmt::format("memory at {}", session.global_step()), static_cast<double>(use.ru_maxrss) / 1024);
    bench::report(fmt::format("files at {}", session.global_step()), static_cast<double>(files));
  };
  struct waits_for_saves {  // So that no save has a file open while they are counted.
    static void after_save(hl::session_control& /*session*/) {}
  };
  const hl::detail::temporary_directory directory;
  float weight = 0;
  hl::monitored_training_session(weight,
                                 {.checkpoint_dir = directory.path(), .save_checkpoint = hl::every_steps{5'000'000}},
                                 hl::stop_at_step{1'000'000'000}, hl::nan_guard<"loss">{}, waits_for_saves{},
                                 hl::periodic{hl::every_steps{900'000'000, 100'000'000}, report_use})
      .train([&] { return weight = (weight / 2) + 1; });
}

void prefetching() {
  const auto work = [] {
    for (const auto end = std::chrono::steady_clock::now() + 500us; std::chrono::steady_clock::now() < end;) {
    }
    return 0;
  };
  constexpr int steps = 1000;
  float weight = 0;
  const auto milliseconds_a_step = [](const auto& run) { return 1e3 / steps * bench::best_seconds(3, run); };
  bench::report("step alone",
                milliseconds_a_step([&] { hl::monitored_session{weight, hl::stop_at_step{steps}}.train(work); }));
  bench::report("step and prefetched load", milliseconds_a_step([&] {
                  hl::monitored_session{weight, hl::stop_at_step{steps}}.train(
                      hl::prefetcher{[&](std::int64_t) { return work(); }}, [&](auto&, int) { return work(); });
                }));
}

}  // namespace

int main() {
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  billion_steps();
  many_checkpoints();
  many_restarts();
  prefetching();
}
