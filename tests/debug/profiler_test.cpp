#include <hookline/debug/detail/time_table.hpp>
#include <hookline/debug/detail/zone_recorder.hpp>
#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/periodic.hpp>
#include <hookline/summary/memory_writer.hpp>
#include <hookline/support/manual_clock.hpp>

#include <nlohmann/json.hpp>

#include <atomic>
#include <map>
#include <optional>
#include <thread>

#include "fixtures.hpp"
#include "joining_thread.hpp"

namespace {

using namespace std::chrono_literals;

struct traced {
  double start;  // In microseconds, as the length is.
  double length;
  int thread;
};

std::multimap<std::string, traced> read_timeline(const std::filesystem::path& path) {
  std::multimap<std::string, traced> zones;
  const auto trace = nlohmann::json::parse(read_file(path));
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("ph") == "X")
      zones.emplace(event.at("name"), traced{event.at("ts"), event.at("dur"), event.at("tid")});
  }
  return zones;
}

traced only(const std::multimap<std::string, traced>& zones, const std::string& name) {
  REQUIRE(zones.count(name) == 1);
  return zones.find(name)->second;
}

/// Profiles four steps into the directory, and returns the log.
std::string profile(const std::filesystem::path& directory, hl::session_options options, const auto& take_step) {
  const captured_log log;
  auto model = make_toy();
  hl::monitored_session session{model, std::move(options), hl::profiler{directory, hl::every_steps{2}},
                                hl::stop_at_step{4}};
  session.train(take_step);
  return log.text();
}

/// Each batch takes 7 ms to arrive.
struct slow_batches {
  struct iterator {
    using value_type = int;
    using difference_type = int;
    hl::manual_clock* clock;

    int operator*() const { return 0; }
    iterator& operator++() {
      clock->advance(7ms);
      return *this;
    }
    void operator++(int) { ++*this; }
  };

  hl::manual_clock* clock;

  [[nodiscard]] iterator begin() const { return {clock}; }
  [[nodiscard]] static std::unreachable_sentinel_t end() { return {}; }
};

struct slow_on_every_step {
  static void after_run(auto& step, const auto& /*values*/) { step.session().clock().sleep_for(5ms); }
};

}  // namespace

TEST_CASE("the profiler writes a timeline on its cadence, and none for a run's first step", "[profiler]") {
  const scratch_directory scratch;
  const captured_log log;
  const auto timelines = [&](const char* name, int period, int last) {
    auto model = make_toy();
    hl::monitored_session{model, hl::profiler{scratch / name, hl::every_steps{period}}, hl::stop_at_step{last}}.train(
        [] {});
    return files_in(scratch / name);
  };
  CHECK(timelines("a", 3, 10) == names{"timeline-3.json", "timeline-6.json", "timeline-9.json"});
  CHECK(timelines("b", 1, 3) == names{"timeline-2.json", "timeline-3.json"});
}

TEST_CASE("nested zones, hooks, input and saves come out with the times planted in them", "[profiler]") {
  const scratch_directory scratch;
  const captured_log log;
  hl::manual_clock clock;
  const hl::memory_writer writer;
  auto model = make_toy();
  hl::monitored_session session{model,
                                hl::session_options{.clock = &clock},
                                writer,
                                hl::checkpoint_saver{scratch / "run", hl::every_steps{2}},
                                hl::profiler{scratch / "logs", hl::every_steps{2}},
                                hl::periodic{hl::every_steps{2}, [&] { clock.advance(4ms); }},
                                slow_on_every_step{},
                                hl::stop_at_step{4}};
  session.train(slow_batches{&clock}, [&](auto& step, int /*batch*/) {
    const auto forward = step.trace("forward");
    clock.advance(1ms);
    for (int i = 0; i < 2; ++i) {
      const auto layer = step.trace("layer");
      clock.advance(1500us);
    }
  });

  const auto zones = read_timeline(scratch / "logs/timeline-4.json");
  CHECK(only(zones, "input").length == 7000);
  CHECK(only(zones, "forward").start == 7000);
  CHECK(only(zones, "forward").length == 4000);
  CHECK(only(zones, "step").length == 4000);
  CHECK(zones.count("layer") == 2);
  CHECK(only(zones, "slow_on_every_step").length == 5000);
  CHECK(only(zones, "periodic").length == 4000);
  CHECK(only(zones, "checkpoint").start == 20'000);

  std::map<std::int64_t, float> layer_times;
  for (const auto& point : writer.scalars()) {
    if (point.tag == "profile/layer") layer_times[point.step] = point.value;
  }
  CHECK(layer_times == std::map<std::int64_t, float>{{2, 3.F}, {4, 3.F}});

  check_says(log.text(), "2 traced steps, of 20.000 ms on average");
  check_says(log.text(), "zone\n   35.0%      7.000      7.000        1  input\n");
  check_says(log.text(), "15.0%      3.000      3.000        2  layer\n");
  check_says(log.text(), " 5.0%      1.000      4.000        1  forward\n");
}

TEST_CASE("each thread's zones go on a track of their own", "[profiler]") {
  const scratch_directory scratch;
  profile(scratch.path(), {}, [](auto& step) {
    const auto work = [&] {
      for (int i = 0; i < 500; ++i) const auto zone = step.trace("work");
    };
    const joining_thread first{work};
    const joining_thread second{work};
    work();
  });
  std::map<int, int> zones_by_thread;
  for (const auto& [name, zone] : read_timeline(scratch / "timeline-4.json")) {
    if (name == "work") ++zones_by_thread[zone.thread];
  }
  // The other two numbers depend on whether the system gave these threads the ids of earlier steps' threads.
  CHECK(zones_by_thread.size() == 3);
  CHECK(zones_by_thread.contains(1));
  for (const auto& [thread, count] : zones_by_thread) CHECK(count == 500);
}

TEST_CASE("a zone that outlives its step is cut off there, and leaves the next trace alone", "[profiler]") {
  hl::manual_clock clock;
  hl::detail::zone_recorder recorder{clock};
  const auto late = recorder.open("late");
  clock.advance(1s);
  CHECK(recorder.take().at(0).end == 1s);
  const auto next = recorder.open("next");
  clock.advance(1s);
  recorder.close(next);
  clock.advance(1s);
  recorder.close(late);
  const auto zones = recorder.take();
  REQUIRE(zones.size() == 1);
  CHECK(zones[0].end == 2s);
}

TEST_CASE("zones may be taken while another thread records them", "[profiler]") {
  hl::detail::zone_recorder recorder{hl::real_clock()};
  constexpr std::size_t total = 20'000;
  const joining_thread busy{[&] {
    for (std::size_t i = 0; i < total; ++i) recorder.close(recorder.open("busy"));
  }};
  std::size_t whole = 0;
  for (std::size_t seen = 0; seen < total;) {
    for (const auto& zone : recorder.take()) {
      ++seen;
      whole += zone.name == "busy" && zone.start <= zone.end ? 1 : 0;
    }
  }
  CHECK(whole == total);
}

TEST_CASE("a zone's name stays text in the timeline and in the log", "[profiler]") {
  const scratch_directory scratch;
  const auto log = profile(scratch.path(), {}, [](auto& step) {
    const auto odd = step.trace(std::string{"../\"},{\\\n\x1b[2J"});
    const auto broken = step.trace("caf\xe9");
    const auto empty = step.trace("");
  });
  const auto zones = read_timeline(scratch / "timeline-2.json");
  CHECK(zones.count("../\"},{\\\n\x1b[2J") == 1);
  CHECK(zones.count("caf\xef\xbf\xbd") == 1);
  CHECK(files_in(scratch.path()) == names{"timeline-2.json", "timeline-4.json"});
  check_omits(log, "\x1b");
}

TEST_CASE("a step that is taken again after a recovery is traced once", "[profiler]") {
  const scratch_directory scratch;
  hl::manual_clock clock;
  bool has_failed = false;
  profile(scratch.path(), {.initialise = [] {}, .clock = &clock}, [&](auto& step) {
    const auto zone = step.trace("work");
    if (step.number() == 2 && !std::exchange(has_failed, true)) throw hl::recoverable_error{"once"};
  });
  CHECK(read_timeline(scratch / "timeline-2.json").count("work") == 1);
}

TEST_CASE("a worker's timeline does not replace the chief's", "[profiler]") {
  const scratch_directory scratch;
  profile(scratch.path(), {}, [] {});
  profile(scratch.path(), {.is_chief = false}, [] {});
  CHECK(files_in(scratch.path()).size() == 4);
}

TEST_CASE("a wrong directory fails at the start, and a timeline lost later does not end the run", "[profiler]") {
  const scratch_directory scratch;
  write_file(scratch / "file", "");
  check_says(error_of([&] { profile(scratch / "file/logs", {}, [] {}); }), "file/logs");
  check_says(error_of([&] { profile("", {}, [] {}); }), "the profiler needs a directory");
  const auto log = profile(scratch / "logs", {}, [&] { std::filesystem::remove_all(scratch / "logs"); });
  check_says(log, "the trace of step 4 is lost");
}

TEST_CASE("a recursive zone counts once, and endless new names share one row", "[profiler]") {
  std::vector<hl::detail::timed_zone> zones{{"walk", 0, 0s, 4s}, {"walk", 0, 1s, 2s}};
  for (int i = 0; i < 1000; ++i) zones.push_back({std::to_string(i), 1, 0s, 0s});
  hl::detail::time_table table;
  table.add_step(zones);
  CHECK(table.rows().front().total == 4s);
  CHECK(table.rows().front().own == 4s);
  CHECK(table.rows().size() == hl::detail::time_table::max_names + 1);
  CHECK(table.rows().back().calls == 801);
}

TEST_CASE("zones past the limit are left out and counted", "[profiler]") {
  const hl::manual_clock clock;
  hl::detail::zone_recorder recorder{clock};
  for (std::size_t i = 0; i < hl::detail::zone_recorder::max_zones + 2; ++i) recorder.close(recorder.open(""));
  CHECK(recorder.dropped() == 2);
}
