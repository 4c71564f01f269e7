// Runs are stopped in random ways, edited at random, and launched again. Each launch is a process of its own.
// Windows has no fork, so there the launches share this process, and only signals that can be caught stop them.

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <csignal>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <thread>

#include "catch.hpp"
#include "joining_thread.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

constexpr std::int64_t example_count = 97;
constexpr std::int64_t epoch_count = 4;

struct reading_model {
  BOOST_HANA_DEFINE_STRUCT(reading_model, (double, weight), (std::minstd_rand, rng), (step_list, examples));
};

enum class mishap : std::uint8_t { none, kill, terminate, hang_up, save_signal, failing_writes };

/// All that the user may edit, and what happens to the launch.
struct launch_plan {
  std::int64_t batch_size = 5;
  std::int64_t save_period = 1000;
  std::int64_t summary_period = 1000;
  std::int64_t max_to_keep = 5;
  std::int64_t minutes_between_milestones = 0;
  std::int64_t last_step = hl::no_step;
  bool saves_in_background = true;
  bool evaluates = false;
  std::map<std::int64_t, mishap> mishaps{};  ///< By the number of steps that the launch has taken.
};

launch_plan random_plan(std::mt19937& rng, std::int64_t step, bool steers) {
  const auto up_to = [&](std::uint32_t most) { return static_cast<std::int64_t>(rng() % (most + 1)); };
  launch_plan plan{.batch_size = steers ? 1 + up_to(11) : 5,
                   .save_period = 1 + up_to(6),
                   .summary_period = 1 + up_to(4),
                   .max_to_keep = up_to(3),
                   .minutes_between_milestones = 4 * up_to(2),
                   .last_step = step + up_to(20),
                   .saves_in_background = up_to(3) > 0,
                   .evaluates = up_to(1) == 0};
  for (int i = 0; i < 2; ++i) plan.mishaps[1 + up_to(12)] = static_cast<mishap>(up_to(5));
  return plan;
}

#ifdef _WIN32
constexpr std::array signal_of_mishap{0, SIGINT, SIGTERM, SIGBREAK, 0, 0};

joining_thread fail_writes() {
  return joining_thread{[] {}};
}
#else
constexpr std::array signal_of_mishap{0, SIGKILL, SIGTERM, SIGHUP, SIGUSR1, 0};

/// No file may grow for a moment.
joining_thread fail_writes() {
  const auto set_limit = [](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  };
  std::signal(SIGXFSZ, SIG_IGN);  // The outage may outlast the session.
  set_limit(0);
  return joining_thread{[set_limit] {
    std::this_thread::sleep_for(10ms);
    set_limit(RLIM_INFINITY);
  }};
}
#endif

int train_as_planned(const std::filesystem::path& run, const launch_plan& plan, reading_model& model, auto... hooks) {
  const hl::shuffled_batches order{example_count, plan.batch_size};
  hl::manual_clock clock;
  clock.advance(std::chrono::minutes{hl::latest_step(run).value_or(0)});
  std::vector<joining_thread> outages;
  std::int64_t taken = 0;
  auto session =
      hl::monitored_training_session(model,
                                     {.checkpoint_dir = run,
                                      .save_checkpoint = hl::every_steps{plan.save_period},
                                      .save_summaries = hl::every_steps{plan.summary_period},
                                      .max_to_keep = plan.max_to_keep,
                                      .keep_checkpoint_every = std::chrono::minutes{plan.minutes_between_milestones},
                                      .save_in_background = plan.saves_in_background,
                                      .clock = &clock},
                                     hl::stop_after_epochs{order, epoch_count}, hl::stop_at_step{plan.last_step},
                                     hl::stop_on_signal{}, std::move(hooks)...);
  const auto take_step = [&](auto& step, const step_list& batch) {
    model.examples.insert(model.examples.end(), batch.begin(), batch.end());
    model.weight = (model.weight / 2) + std::reduce(batch.begin(), batch.end(), static_cast<double>(model.rng() % 100));
    step.session().writer().scalar("each step", model.weight, step.number());
    clock.advance(1min);

    const auto due = plan.mishaps.contains(++taken) ? plan.mishaps.at(taken) : mishap::none;
    if (const int signal = signal_of_mishap.at(static_cast<std::size_t>(due))) std::raise(signal);
    if (due == mishap::failing_writes) outages.push_back(fail_writes());
    return model.weight;
  };
  return session.train(order, take_step).exit_code();
}

int run_as_planned(const std::filesystem::path& run, const launch_plan& plan) noexcept {
  reading_model model{};
  if (!plan.evaluates) return train_as_planned(run, plan, model);
  const auto measure = [](const reading_model& scored, int) { return hl::metrics(1, "error"_k = scored.weight); };
  return train_as_planned(run, plan, model, hl::evaluator{hl::every_steps{3}, model, std::array{0}, measure},
                          hl::keep_best<"error">{hl::better::lower}, hl::mean_summary<"loss">{});
}

/// Returns the exit code, as a shell gives it.
int launch_process(const std::filesystem::path& run, const launch_plan& plan) {
#ifdef _WIN32
  return run_as_planned(run, plan);
#else
  const pid_t child = ::fork();
  if (child == 0) {
    for (const int signal : {SIGTERM, SIGHUP, SIGUSR1, SIGABRT}) std::signal(signal, SIG_DFL);
    ::_exit(run_as_planned(run, plan));
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
#endif
}

reading_model newest_model(const std::filesystem::path& run) {
  reading_model model{};
  hl::load_state(hl::list_checkpoints(run).back().path, model);
  return model;
}

std::map<std::string, step_list> steps_by_tag(const std::filesystem::path& run) {
  std::map<std::string, step_list> curves;
  if (!std::filesystem::exists(run)) return curves;
  for (const auto& point : hl::read_scalars(run)) curves[std::string{point.tag}].push_back(point.step);
  return curves;
}

/// Remembers the checkpoints that were to be kept, and checks that they stay.
class kept_checkpoints {
 public:
  void check_after(const std::filesystem::path& run, const launch_plan& plan, std::int64_t first_step) {
    const auto present = saved_steps(run);
    for (auto step = first_step + 1; plan.max_to_keep == 0 && !present.empty() && step <= present.back(); ++step) {
      if (step % plan.save_period == 0) steps_.insert(step);
    }
    for (const auto& [path, step] : hl::list_checkpoints(run)) {
      if (hl::tensor_file{path}.metadata().at("hookline.permanent") == "1") steps_.insert(step);
    }
    CHECK(std::includes(present.begin(), present.end(), steps_.begin(), steps_.end()));

    const auto best = hl::best_checkpoint(run, "error");
    const double error = best ? best->value : std::numeric_limits<double>::infinity();
    CHECK(error <= std::exchange(least_error_, error));
  }

 private:
  std::set<std::int64_t> steps_;
  double least_error_ = std::numeric_limits<double>::infinity();
};

}  // namespace

TEST_CASE("a run that is stopped and edited at random loses nothing, and repeats nothing", "[fork]") {
  const auto seed = GENERATE(range(0U, 16U));
  const bool steers = seed % 2 == 1;
  CAPTURE(seed);
  std::mt19937 rng{seed};
  const captured_log quiet;
  const scratch_directory scratch;
  const auto run = scratch / "run";
  std::filesystem::create_directory(run);

  kept_checkpoints kept;
  for (int launch = 0; launch < 12; ++launch) {
    const auto step = hl::latest_step(run).value_or(0);
    const auto plan = random_plan(rng, step, steers);
    const int status = launch_process(run, plan);
    CAPTURE(launch, step, status);
    REQUIRE(
        std::set{0, 128 + signal_of_mishap[1], 128 + signal_of_mishap[2], 128 + signal_of_mishap[3]}.contains(status));
    kept.check_after(run, plan, step);
  }
  REQUIRE(launch_process(run, {.evaluates = true}) == 0);
  kept.check_after(run, {}, 0);

  step_list in_order;
  for (const auto& batch : hl::shuffled_batches{example_count, 1, {.epochs = epoch_count}})
    in_order.push_back(batch[0]);
  CHECK(newest_model(run).examples == in_order);

  step_list every_step(*hl::latest_step(run));
  std::iota(every_step.begin(), every_step.end(), 1);
  CHECK(steps_by_tag(run)["each step"] == every_step);
  for (const auto& curves : {steps_by_tag(run), steps_by_tag(run / "eval")}) {
    for (const auto& [tag, steps] : curves) {
      CAPTURE(tag, steps);
      CHECK(std::adjacent_find(steps.begin(), steps.end(), std::greater_equal{}) == steps.end());
    }
  }

  if (steers) return;
  std::filesystem::create_directory(scratch / "unbroken");
  REQUIRE(launch_process(scratch / "unbroken", {}) == 0);
  CHECK(hl::first_difference(newest_model(run), newest_model(scratch / "unbroken")).value_or("none") == "none");
}
