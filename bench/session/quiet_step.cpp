// What the loop adds to a step.
//
//     quiet_step CASE STEPS PERIOD   runs one case, for callgrind, with periods that the compiler cannot see
//     quiet_step                     times them all

#include <hookline/hookline.hpp>
#include <hookline/support/detail/temporary_directory.hpp>

#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;
using namespace hl::literals;
using namespace std::chrono_literals;

namespace {

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (std::vector<float>, weights));
};

struct job {
  model m;
  std::int64_t steps;
  hl::training_options options;
  std::int64_t period;
};

using step_function = float (*)(model&, std::int64_t step);

/// Updates one weight from the one before: a chain of dependent operations, which no compiler can shorten.
[[gnu::always_inline]] inline float sgd(model& m, std::int64_t step) {
  const float loss = 1 / (1 + (1 / (1 + (1 / (1 + (1 / (1 + m.weights[(step - 1) & 7])))))));
  return m.weights[step & 7] = loss;
}

/// A step with a loop of its own. The bare loop can hoist its bounds and constants, which the session's atomics
/// prevent.
[[gnu::always_inline]] inline float looping_sgd(model& m, std::int64_t /*step*/) {
  float loss = m.weights.back();
  for (float& weight : m.weights) weight = loss = (0.5F * loss) + (0.25F * weight) + 0.1F;
  return loss;
}

template <step_function Step = sgd>
[[gnu::noinline]] void bare(job& work) {
  for (std::int64_t step = 1, last = work.steps; step <= last; ++step) Step(work.m, step);
}

auto first_program_session(job& work, const auto&... more) {
  return hl::monitored_training_session(work.m, work.options, hl::stop_at_step{work.steps}, hl::nan_guard<"loss">{},
                                        hl::log_values<"loss", "accuracy">{hl::every(work.period * 1s)},
                                        hl::stop_after{work.period * 1s}, hl::stop_on_signal{}, hl::progress_bar{},
                                        more...);
}

template <step_function Step = sgd>
auto plain_step(model& m) {
  return [&m](auto& step) { return step.outputs("loss"_k = Step(m, step.number()), "accuracy"_k = 0.5F); };
}

template <step_function Step = sgd>
void train(job& work) {
  first_program_session(work).train(plain_step<Step>(work.m));
}

template <step_function Step = sgd>
void own_loop(job& work) {
  auto session = first_program_session(work);
  while (!session.should_stop()) session.run(plain_step<Step>(work.m));
  session.close();
}

void with_summary(job& work) {
  first_program_session(work).train([&m = work.m](auto& step) {
    const float loss = sgd(m, step.number());
    step.summary().histogram("weights", m.weights);
    return step.outputs("loss"_k = loss, "accuracy"_k = 0.5F);
  });
}

void with_lazy_output(job& work) {
  first_program_session(work).train([&m = work.m](auto& step) {
    return step.outputs("loss"_k = sgd(m, step.number()), "accuracy"_k = [&] { return m.weights[0]; });
  });
}

struct user_hook {
  using fetches = hl::keys<"loss">;
  hl::every_steps cadence;

  static void after_run(auto& step, const auto& values) {
    if (values["loss"_k] > 9) step.request_stop();
  }
};

template <std::size_t Count>
void periodic_hooks(job& work) {
  [&]<std::size_t... Indices>(std::index_sequence<Indices...>) {
    hl::monitored_session{work.m, hl::stop_at_step{work.steps}, user_hook{hl::every_steps{work.period + Indices}}...}
        .train(plain_step(work.m));
  }(std::make_index_sequence<Count>{});
}

void every_built_in(job& work) {
  const std::vector<std::shared_ptr<hl::monitor>> monitors{std::make_shared<hl::every_n_monitor>(work.period)};
  first_program_session(work, hl::stop_after_steps{work.steps}, hl::global_step_waiter{0},
                        hl::monitor_adapter{monitors}, hl::watchdog{work.period * 1s},
                        hl::periodic{hl::every_steps{work.period}, [] {}}, hl::final_values{[] { return 0; }})
      .train(plain_step(work.m));
}

/// The usual design: each hook is asked on each step, and one of them reads a clock.
struct virtual_hook {
  virtual ~virtual_hook() = default;
  virtual void before_run(std::int64_t /*step*/) {}
  virtual bool after_run(std::int64_t step, float loss) = 0;
};

template <class Check>
std::unique_ptr<virtual_hook> make_virtual_hook(Check check) {
  struct checking final : virtual_hook {
    explicit checking(Check given) : stops{given} {}
    bool after_run(std::int64_t step, float loss) override { return stops(step, loss); }
    Check stops;
  };
  return std::make_unique<checking>(check);
}

void virtual_hooks(job& work) {
  const auto deadline = std::chrono::steady_clock::now() + (work.period * 1s);
  std::vector<std::unique_ptr<virtual_hook>> hooks;
  hooks.push_back(make_virtual_hook([&](auto step, float) { return step >= work.steps; }));
  hooks.push_back(make_virtual_hook([](auto, float loss) { return !hl::is_finite(loss); }));
  hooks.push_back(make_virtual_hook([=](auto, float) { return std::chrono::steady_clock::now() > deadline; }));
  for (int i = 0; i < 3; ++i) hooks.push_back(make_virtual_hook([&](auto step, float) { return step >= work.period; }));
  bool stop = false;
  for (std::int64_t step = 1; !stop; ++step) {
    for (const auto& hook : hooks) hook->before_run(step);
    const float loss = sgd(work.m, step);
    for (const auto& hook : hooks) stop |= hook->after_run(step, loss);
  }
}

void one_hook_due(job& work) {
  work.period = 1;
  periodic_hooks<1>(work);
}

void default_cadences(job& work) {
  work.options.save_summaries = work.options.log_step_count = hl::every_steps{100};
  train(work);
}

void summaries_due(job& work) {
  work.options.save_summaries = work.options.log_step_count = hl::every_steps{1};
  train(work);
}

const std::map<std::string, void (*)(job&)> cases{
    {"bare", bare<>},
    {"looping_bare", bare<looping_sgd>},
    {"looping_train", train<looping_sgd>},
    {"looping_own_loop", own_loop<looping_sgd>},
    {"train", train<>},
    {"own_loop", own_loop<>},
    {"with_summary", with_summary},
    {"with_lazy_output", with_lazy_output},
    {"4_hooks", periodic_hooks<4>},
    {"32_hooks", periodic_hooks<32>},
    {"every_built_in", every_built_in},
    {"virtual_hooks", virtual_hooks},
    {"one_hook_due", one_hook_due},
    {"default_cadences", default_cadences},
    {"summaries_due", summaries_due},
};

double run(const std::string& name, std::int64_t steps, std::int64_t period) {
  const hl::detail::temporary_directory directory;
  const hl::every_steps rarely{period};
  job work{{std::vector<float>(8, 1)},
           steps,
           {.checkpoint_dir = directory.path(),
            .save_checkpoint = rarely,
            .save_summaries = rarely,
            .log_step_count = rarely},
           period};
  return bench::seconds([&] { cases.at(name)(work); });
}

}  // namespace

int main(int argc, char** argv) {
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  if (argc == 4) return run(argv[1], std::atoll(argv[2]), std::atoll(argv[3])) > 0 ? 0 : 1;

  // The cases take turns, so that a slow moment of the machine falls on all alike. A run of one step gives the cost
  // of opening and closing, which is taken off.
  constexpr std::int64_t period = 1'000'000'000;
  std::map<std::string, std::array<double, 2>> best;
  for (int round = 0; round < 7; ++round) {
    for (const auto& [name, unused] : cases) {
      const std::int64_t steps = name.ends_with("_due") ? 500'000 : 10'000'000;
      const std::array taken{run(name, 1, period) / static_cast<double>(steps),
                             run(name, steps, period) / static_cast<double>(steps)};
      auto& least = best.try_emplace(name, taken).first->second;
      least = {std::min(least[0], taken[0]), std::min(least[1], taken[1])};
    }
  }
  for (const auto& [name, least] : best) bench::report(name, 1e9 * (least[1] - least[0]));
}
