// What step.trace and step.watch cost.
//
//   probes                    times a recorded zone, the clock and a search for NaN
//   probes CASE STEPS         takes quiet steps, for counting their instructions
//   probes delays DIRECTORY   profiles a run with planted delays, and prints their lengths

#include <hookline/debug/debug.hpp>
#include <hookline/hooks/periodic.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/session/monitored_session.hpp>
#include <hookline/support/detail/temporary_directory.hpp>

#include <chrono>
#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;
using namespace std::chrono_literals;

namespace {

enum class probe : std::uint8_t { none, trace, watch };

/// The compiler knows nothing of it, as of a layer in another library.
void (*volatile layer)(std::vector<float>&) = [](std::vector<float>&) {};

/// Each of a step's parts is probed, and calls the layer so many times. A compiler makes a second copy of a short part
/// to save a zone's closing test, and will not do so for a long one.
template <probe Probe, int Calls, class... Hooks>
[[gnu::noinline]] void take_quiet_steps(std::int64_t steps, Hooks... hooks) {
  std::vector<float> values(16);
  hl::monitored_session session{values, std::move(hooks)..., hl::stop_at_step{steps}};
  session.train([&](auto& step) {
    const auto work = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 16
      for (int i = 0; i < Calls; ++i) layer(values);
    };
    const auto part = [&]() __attribute__((always_inline)) {
      if constexpr (Probe == probe::trace) {
        const auto zone = step.trace("layer");
        work();
      } else {
        work();
        if constexpr (Probe == probe::watch) step.watch("values", values);
      }
    };
    part(), part(), part(), part();
  });
}

/// A case such as "profiler, probed, long" names the hook, whether the step is probed, and the length of its parts.
template <probe Probe, class... Hooks>
void count_case(std::string_view name, std::int64_t steps, Hooks... hooks) {
  if (name.ends_with("plain, short")) return take_quiet_steps<probe::none, 1>(steps, std::move(hooks)...);
  if (name.ends_with("plain, long")) return take_quiet_steps<probe::none, 16>(steps, std::move(hooks)...);
  if (name.ends_with("short")) return take_quiet_steps<Probe, 1>(steps, std::move(hooks)...);
  take_quiet_steps<Probe, 16>(steps, std::move(hooks)...);
}

void count(std::string_view name, std::int64_t steps) {
  const hl::detail::temporary_directory directory;
  const hl::every_steps rarely{1'000'000'000};
  if (name.starts_with("profiler"))
    return count_case<probe::trace>(name, steps, hl::profiler{directory.path(), rarely});
  if (name.starts_with("debugger")) {
    return count_case<probe::watch>(name, steps, hl::dumping_debugger{directory.path(), rarely});
  }
  name.starts_with("no profiler") ? count_case<probe::trace>(name, steps) : count_case<probe::watch>(name, steps);
}

void time_zones() {
  constexpr int zones = 2000;
  const auto nanoseconds_each = [](auto work) {
    return 1e9 *
           bench::best_seconds(10,
                               [&] {
                                 for (int i = 0; i < zones; ++i) work();
                               }) /
           zones;
  };

  const hl::detail::temporary_directory directory;
  double zone = 1e9;
  double clock = 1e9;
  int model = 0;
  hl::monitored_session{model, hl::profiler{directory.path(), hl::every_steps{1}}, hl::stop_at_step{30}}.train(
      [&](auto& step) {
        zone = std::min(zone, nanoseconds_each([&] { const auto timed = step.trace("forward/attention"); }));
        clock = std::min(clock, nanoseconds_each([] { return std::chrono::steady_clock::now(); }));
      });
  bench::report("zone", zone);
  bench::report("clock", clock);
}

void time_search() {
  constexpr int steps = 200;
  const std::vector<float> activations(1 << 18, 1.F);
  const double seconds = bench::best_seconds(5, [&] {
    std::istringstream in{"run -f has_inf_or_nan\n"};
    std::ostringstream out;
    int model = 0;
    hl::monitored_session{model, hl::cli_debugger{in, out}, hl::stop_at_step{steps}}.train(
        [&](auto& step) { step.watch("activations", activations); });
  });
  bench::report("search", steps * static_cast<double>(activations.size() * sizeof(float)) / seconds / 1e9);
}

/// Unlike a sleep, it ends on time, unless another process has the core just then.
void spin(hl::seconds length) {
  for (const auto end = hl::real_clock().now() + length; hl::real_clock().now() < end;) {
  }
}

void plant_delays(const char* directory) {
  const auto delay = [](std::string_view name, std::chrono::duration<double, std::milli> length) {
    bench::report(name, length.count());
    return [length] { spin(length); };
  };
  const auto in_inner = delay("inner", 2ms);
  const auto in_outer = delay("outer", 20ms);
  const auto in_thread = delay("on another thread", 10ms);
  int model = 0;
  hl::monitored_session{model, hl::profiler{directory, hl::every_steps{2}},
                        hl::periodic{hl::every_steps{2}, delay("periodic", 5ms)}, hl::stop_at_step{30}}
      .train([&](auto& step) {
        std::thread{[&] {
          const auto zone = step.trace("on another thread");
          in_thread();
        }}.join();
        const auto outer = step.trace("outer");
        in_outer();
        const auto inner = step.trace("inner");
        in_inner();
      });
}

}  // namespace

int main(int argc, char** argv) {
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  if (argc != 3) {
    time_zones();
    time_search();
  } else if (std::string_view{argv[1]} == "delays") {
    plant_delays(argv[2]);
  } else {
    count(argv[1], std::stoll(argv[2]));
  }
}
