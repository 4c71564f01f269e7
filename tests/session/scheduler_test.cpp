#include <hookline/session/detail/scheduler.hpp>
#include <hookline/support/manual_clock.hpp>

#include <deque>

#include "catch.hpp"
#include "toy.hpp"

namespace {

using places = std::vector<std::size_t>;

struct scheduling {
  hl::manual_clock clock;
  hl::run_status status;
  hl::detail::scheduler schedule{clock, status};
  std::deque<hl::cadence> cadences;

  void add(hl::cadence when, hl::detail::scheduled_hook hook = {}) {
    hook.hook = &cadences.emplace_back(when);
    hook.cadence_of = [](const void* held) { return *static_cast<const hl::cadence*>(held); };
    schedule.add(hook);
  }

  places cross_boundary_after(std::int64_t step) {
    places due;
    status.set_global_step(step);
    schedule.begin_boundary();
    schedule.for_each_due([&](std::size_t place) { due.push_back(place); });
    schedule.arm();
    return due;
  }

  void start() {
    schedule.restart();
    CHECK(cross_boundary_after(0).empty());
  }

  [[nodiscard]] bool has_horizon_at(std::int64_t step) const {
    return status.has_boundary_after(step) && !status.has_boundary_after(step - 1);
  }
};

TEST_CASE_METHOD(scheduling, "the horizon is the next step at which any hook is due") {
  add(hl::every_steps{6});
  add(hl::never);
  add(hl::every_steps{4});
  start();

  CHECK(has_horizon_at(4));
  CHECK(cross_boundary_after(4) == places{2});
  CHECK(has_horizon_at(6));
  CHECK(cross_boundary_after(6) == places{0});
  CHECK(cross_boundary_after(6).empty());
  CHECK(cross_boundary_after(12) == places{0, 2});
}

TEST_CASE_METHOD(scheduling, "a hook that sees steps is armed at the boundary before its step") {
  add(hl::every_steps{5}, {.sees_steps = true, .triggers_summaries = true});
  start();
  CHECK(has_horizon_at(4));
  CHECK_FALSE(schedule.is_any_armed());

  CHECK(cross_boundary_after(4).empty());
  CHECK((schedule.is_armed(0) && schedule.is_any_armed() && schedule.records_summaries()));
  CHECK(has_horizon_at(5));

  CHECK(cross_boundary_after(5) == places{0});
  CHECK_FALSE((schedule.is_armed(0) || schedule.is_any_armed() || schedule.records_summaries()));
}

TEST_CASE_METHOD(scheduling, "the alarm lowers the horizon when a period in time has passed") {
  add(hl::every(10s));
  start();
  clock.advance(9s);
  CHECK_FALSE(status.has_boundary_after(1000));
  clock.advance(1s);
  CHECK(status.has_boundary_after(1));
  CHECK(cross_boundary_after(1) == places{0});
  CHECK_FALSE(status.has_boundary_after(1000));
}

TEST_CASE_METHOD(scheduling, "time stands still for a scheduler that ignores it") {
  add(hl::every(10s));
  schedule.ignore_time();
  start();
  clock.advance(1h);
  CHECK_FALSE(status.has_boundary_after(1000));
  CHECK(cross_boundary_after(1).empty());
}

TEST_CASE_METHOD(scheduling, "a wake-up makes a hook due once, and a restart forgets it") {
  add(hl::never);
  start();
  schedule.wake_at(0, 3);
  CHECK(cross_boundary_after(1).empty());
  CHECK(cross_boundary_after(3) == places{0});
  CHECK(cross_boundary_after(4).empty());

  schedule.wake_at(0, 7);
  schedule.restart();
  CHECK(cross_boundary_after(7).empty());
}

TEST_CASE_METHOD(scheduling, "a wake that comes during a boundary is not lost when the horizon is raised") {
  add(hl::every_steps{100});
  start();
  schedule.begin_boundary();
  status.wake();
  schedule.arm();
  CHECK(status.has_boundary_after(1));
}

}  // namespace
