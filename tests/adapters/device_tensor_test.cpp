// A tensor type of the user's own, which lives on a device and counts each wait for it.

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/hooks/stop_at_step.hpp>
#include <hookline/training/monitored_training_session.hpp>

#include <cstring>
#include <filesystem>
#include <limits>
#include <optional>
#include <vector>

#include "catch.hpp"
#include "scratch.hpp"

namespace hl = hookline;
using namespace hl::literals;

namespace {

/// A handle, as a framework's tensor is.
struct device_number {
  const float* memory = nullptr;
};

int device_waits = 0;

}  // namespace

template <>
struct hl::tensor_traits<device_number> {
  static tensor_view view(const device_number& /*number*/) { return {dtype::f32, {}, nullptr}; }

  static void to_host(const device_number& number, std::span<std::byte> bytes) {
    ++device_waits;
    std::memcpy(bytes.data(), number.memory, bytes.size());
  }

  struct deferred_check {
    std::vector<float> copies;

    void add(const device_number& number) { copies.push_back(*number.memory); }
    std::optional<std::size_t> first_non_finite() {
      ++device_waits;
      return hl::first_non_finite(std::exchange(copies, {}));
    }
  };
};

namespace {

/// Every step writes its loss to the same memory, and one writes a NaN there, once.
struct device_run {
  std::int64_t bad_step = 0;
  std::int64_t last_step = 250;
  hl::on_non_finite action = hl::on_non_finite::raise;
  std::int64_t stop_early_at = 0;
  hl::cadence save = hl::every_steps{30};

  hl::run_result operator()(const std::filesystem::path& directory) {
    std::int64_t steps_taken = 0;
    float loss = 0;
    auto session = hl::monitored_training_session(steps_taken,
                                                  {.checkpoint_dir = directory,
                                                   .save_checkpoint = directory.empty() ? hl::never : save,
                                                   .recovery = {.first_delay = {}}},
                                                  hl::stop_at_step{last_step}, hl::nan_guard<"loss">{action});
    return session.train([&](auto& step) {
      ++steps_taken;
      loss = step.number() == bad_step ? std::numeric_limits<float>::quiet_NaN() : 1;
      if (step.number() == bad_step) bad_step = 0;
      if (step.number() == stop_early_at) step.request_stop();
      return device_number{&loss};
    });
  }
};

}  // namespace

TEST_CASE("the default hooks and the guard wait for a device a few times in a hundred steps", "[device]") {
  const scratch_directory directory;
  device_waits = 0;

  CHECK(device_run{.last_step = 1000, .save = hl::every_steps{500}}(directory.path()).finished());

  const int summaries = 11;
  const int guard_reads = 10;
  CHECK(device_waits == summaries + guard_reads);
}

TEST_CASE("a NaN on a device is found before the next save, though later steps overwrite it", "[device]") {
  const scratch_directory directory;
  const std::int64_t bad_step = GENERATE(1, 30, 31, 59, 100, 101, 241, 250);

  CHECK_THROWS_WITH(device_run{.bad_step = bad_step}(directory.path()),
                    fmt::format("the output 'loss' is not finite at step {}", bad_step));
  CHECK(hl::latest_step(directory.path()) == (bad_step - 1) / 30 * 30);
}

TEST_CASE("a NaN on a device is found at the end of a run, with or without a final save", "[device]") {
  const scratch_directory directory;
  const captured_log quiet;
  const auto saves = GENERATE(false, true);
  const auto path = saves ? directory.path() : "";
  device_run run{.bad_step = 35, .stop_early_at = 40};

  SECTION("a guard that stops gives the reason") {
    run.action = hl::on_non_finite::stop;
    const auto result = run(path);
    CHECK(result.reason == hl::stop_reason::non_finite);
    CHECK_THAT(result.message, mentions("step 35"));
  }
  SECTION("any other throws, since it is too late to roll back") {
    run.action = GENERATE(hl::on_non_finite::raise, hl::on_non_finite::roll_back);
    CHECK_THROWS_AS(run(path), hl::non_finite_error);
  }
  if (saves) CHECK(hl::latest_step(path) == 30);
}

TEST_CASE("a NaN on a device is rolled back, up to the last step", "[device]") {
  const scratch_directory directory;
  const captured_log log;
  const std::int64_t bad_step = GENERATE(45, 245);

  const auto result = device_run{.bad_step = bad_step, .action = hl::on_non_finite::roll_back}(directory.path());

  CHECK(result.finished());
  CHECK(hl::latest_step(directory.path()) == 250);
  CHECK_THAT(log.text(), mentions(fmt::format("resuming at step {}", bad_step / 30 * 30)));
}
