#pragma once

// What a save costs a session whose step reads all of the state on one thread, and then updates it.

#include <hookline/hookline.hpp>
#include <hookline/support/os/process.hpp>

#include <ctime>
#include <filesystem>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "measure.hpp"

namespace bench {

/// It stands for the forward and the backward pass. One sum runs through all, so it is bound by arithmetic.
inline float read_all(const std::vector<hookline::state_entry>& entries) {
  float sum = 0;
  for (const auto& entry : entries) {
    if (entry.view.type != hookline::dtype::f32) continue;
    const std::span values{static_cast<const float*>(entry.view.data), entry.view.size()};
    sum = std::accumulate(values.begin(), values.end(), sum);
  }
  return sum;
}

inline double other_threads_seconds() {
  return (static_cast<double>(std::clock()) / CLOCKS_PER_SEC) - hookline::detail::thread_cpu_time();
}

/// Each round is a quiet step, a save with the steps that pass until it is durable, and another quiet step. The
/// launch's first save is not counted. A step is `compute` and then `update`.
inline void report_felt(const std::string& name, hookline::state_ref state, const std::function<void()>& compute,
                        const std::function<void()>& update, const std::filesystem::path& directory, int rounds) {
  hookline::monitored_session session{state,
                                      hookline::checkpoint_saver{directory, hookline::never, {.max_to_keep = 1}}};
  double reading = 0;
  const auto take_step = [&](bool saves = false) {
    return seconds([&] {
      session.run([&](auto& step) {
        reading = seconds(compute);
        update();
        if (saves) step.request_save();
      });
    });
  };
  while (!session.last_save_cost()) take_step();
  take_step();

  std::vector<double> blocked;
  std::vector<double> lost;
  std::vector<double> cpu;
  double quiet = take_step();
  for (int round = 0; round < rounds; ++round) {
    const double cpu_before = other_threads_seconds();
    double stood = 0;
    double total = 0;
    int steps = 0;
    for (; steps == 0 || !session.last_save_cost(); ++steps) {
      const double took = take_step(steps == 0);
      stood += took - reading;
      total += took;
    }
    cpu.push_back(other_threads_seconds() - cpu_before + stood);
    const double quiet_before = std::exchange(quiet, take_step());
    blocked.push_back(stood);
    lost.push_back(total - (steps * (quiet_before + quiet) / 2));
  }
  session.fail("the benchmark needs no final save");
  session.close();
  std::filesystem::remove_all(directory);
  report(name + " step", quiet);
  report(name + " blocked", median(blocked));
  report(name + " lost", median(lost));
  report(name + " cpu", median(cpu));
}

/// Measures a state behind its fence, and the same without. `change` alters a few of its numbers. By default the
/// step reads them all first.
template <class State>
void report_felt(hookline::fenced<State>& state, const std::function<void(State&)>& change,
                 const std::filesystem::path& directory, int rounds, std::function<void()> compute = {}) {
  volatile float sum = 0;
  if (!compute) compute = [&sum, entries = hookline::entries_of(state)] { sum = read_all(entries); };
  hookline::set_log_sink([](hookline::log_level level, std::string_view message) {
    if (level == hookline::log_level::warning) fmt::print(stderr, "{}\n", message);
  });
  const auto update = [&] { change(state.edit()); };
  report_felt("fenced", state, compute, update, directory, rounds);
  report_felt("unfenced", state.edit(), compute, update, directory, rounds);
}

}  // namespace bench
