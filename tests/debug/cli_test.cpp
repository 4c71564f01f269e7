#include <hookline/hooks/checkpoint_saver.hpp>
#include <hookline/hooks/feed.hpp>
#include <hookline/hooks/nan_guard.hpp>
#include <hookline/support/manual_clock.hpp>

#include <functional>
#include <limits>
#include <sstream>

#include "fixtures.hpp"

namespace {

using step_list = std::vector<std::int64_t>;

/// A run of 20 steps under the debugger, behind a NaN guard. Step n watches "hidden" as {n, 10 n}.
struct typed_run {
  explicit typed_run(const std::string& commands) : in{commands} {}

  typed_run& go() {
    const captured_log log;
    hl::manual_clock clock;
    hl::monitored_session session{model,
                                  hl::session_options{.clock = &clock},
                                  hl::checkpoint_saver{scratch.path(), hl::every_steps{5}},
                                  hl::nan_guard<"loss">{},
                                  std::ref(debugger),
                                  hl::feed{[](std::int64_t step) { return hl::feeds("rate"_k = step * 100); }},
                                  hl::stop_at_step{20}};
    error = error_of([&] {
      result = session.train([&](auto& step) {
        const auto number = static_cast<float>(step.number());
        const auto nan = std::numeric_limits<float>::quiet_NaN();
        step.watch("hidden", [&] {
          debugged.push_back(step.number());
          return std::array{number, step.number() == nan_watched_at ? nan : 10 * number};
        });
        half_way(step.number());
        ++model.steps;
        return step.number() == nan_loss_at ? nan : number;
      });
    });
    return *this;
  }

  [[nodiscard]] std::string text() const { return out.str(); }

  std::istringstream in;
  std::ostringstream out;
  hl::cli_debugger debugger{in, out};
  std::int64_t nan_watched_at = 0;
  std::int64_t nan_loss_at = 0;
  std::function<void(std::int64_t)> half_way = [](std::int64_t) {};

  scratch_directory scratch;
  toy model = make_toy();
  step_list debugged;
  hl::run_result result;
  std::string error;
};

}  // namespace

TEST_CASE("exit and the end of the input stop cleanly, and take no further step", "[cli]") {
  const auto [commands, steps] = GENERATE(std::pair{"", 0}, std::pair{"exit\nrun\n", 0}, std::pair{"run\nq\nrun\n", 1},
                                          std::pair{"r\nr", 2}, std::pair{"run -n\nexit\n", 1});
  typed_run run{commands};
  run.go();
  CHECK(run.result.reason == hl::stop_reason::requested);
  CHECK(run.model.steps == steps);
  CHECK(hl::latest_step(run.scratch.path()) == steps);
}

TEST_CASE("run and its options debug only the steps that they stop at", "[cli]") {
  CHECK(typed_run{"run\nrun\n"}.go().debugged == step_list{1, 2});
  CHECK(typed_run{"run -t 3\nrun -t 4\nrun -t 1\n"}.go().debugged == step_list{3, 7, 8});
  CHECK(typed_run{"run -n\nrun\nrun -n\nrun -n\nrun -t 2\n"}.go().debugged == step_list{2, 6});
  CHECK(typed_run{"run -u 9\nrun -u 9\nrun -u 11\n"}.go().debugged == step_list{9, 11});
  check_says(typed_run{"run -n\n"}.go().text(), "Before step 2.");
  check_says(typed_run{"run -t 9223372036854775807\n"}.go().text(), "The run has ended at step 20 (step limit)");
}

TEST_CASE("the prompt shows the step's feeds, watched tensors, outputs and state", "[cli]") {
  const auto text = typed_run{"pt weights\nrun -t 3\npt hidden\npf rate\npt loss\npt steps\nri\n"}.go().text();
  check_says(text, "state/weights: F32[3]\n[1, 2, 3]\n");
  check_says(text, "cli_test.cpp:");
  check_says(text, "\n[3, 30]\n");
  check_says(text, "feeds/rate: I64[]\n300\n");
  check_says(text, "outputs/loss: F32[]\n3\n");
  check_says(text, "state/steps: I64[]\n3\n");
  check_says(text, "After step 3, with 5 tensors.\nFilters: has_inf_or_nan\n");
}

TEST_CASE("run -f stops at the first step where a tensor passes the filter", "[cli]") {
  typed_run run{"run -f has_inf_or_nan\nrun -f has_inf_or_nan\n"};
  run.nan_watched_at = 13;
  run.go();
  check_says(
      run.text(),
      "After step 13, with 5 tensors.\nThese pass has_inf_or_nan, earliest first:\n  hidden  F32[2]  nan at [1]");
  check_says(run.text(), "No tensor passed has_inf_or_nan");
  CHECK(run.result.reason == hl::stop_reason::step_limit);
}

TEST_CASE("run -f leaves out the names that -e matches", "[cli]") {
  typed_run run{"run -f has_inf_or_nan -e hid\n"};
  run.nan_watched_at = 13;
  check_says(run.go().text(), "No tensor passed");
}

TEST_CASE("a filter may be added at any time, and one that throws costs nothing but a prompt", "[cli]") {
  typed_run run{"run\nrun -f late\nrun -f broken\nlt -f broken\n"};
  run.debugger.add_tensor_filter("broken", [](const hl::debug_tensor&) -> bool { throw std::logic_error{"oops"}; });
  run.half_way = [&](std::int64_t) {
    run.debugger.add_tensor_filter("late", [](const hl::debug_tensor& tensor) {
      return tensor.name == "outputs/loss" && hl::scalar_value(tensor) > 6;
    });
  };
  run.go();
  check_says(run.text(), "After step 7,");
  check_says(run.text(), "The filter broken threw: oops\nhookline> oops\n");
  CHECK(run.result.global_step == 8);
}

TEST_CASE("a step that throws gets a prompt with what it watched, and then the error surfaces", "[cli]") {
  const auto [first, seen] = GENERATE(std::pair{"run -t 4", "[4, 40]"}, std::pair{"run -t 9", "there is no 'hidden'"},
                                      std::pair{"run -t 3\nrun -t 9", "not debugged"});
  typed_run run{std::string{first} + "\npt hidden\nrun\n"};
  run.half_way = [](std::int64_t step) {
    if (step == 4) throw hl::error{"no memory"};
  };
  run.go();
  check_says(run.text(), "An error was thrown with 3 steps finished: no memory");
  check_says(run.text(), seen);
  CHECK(run.error == "no memory");
  CHECK(hl::latest_step(run.scratch.path()) == 0);
}

TEST_CASE("run -f names the culprit even when a guard throws first", "[cli]") {
  typed_run run{"run -f has_inf_or_nan\n"};
  run.nan_watched_at = run.nan_loss_at = 6;
  check_says(run.go().text(), "not finite at step 6\nThese pass has_inf_or_nan, earliest first:\n  hidden");
}

TEST_CASE("after a recovery the debugger stops at the step that failed", "[cli]") {
  typed_run run{"run -t 15\nrun\npt steps\n"};
  run.half_way = [has_failed = false](std::int64_t step) mutable {
    if (step == 8 && !std::exchange(has_failed, true)) throw hl::recoverable_error{"once"};
  };
  CHECK(run.go().debugged == step_list{8});
  check_says(run.text(), "state/steps: I64[]\n8\n");
}
