// Fails if a quiet step allocates, through any of the three loops. It is built in both compile modes.

#include <hookline/hookline.hpp>

#include "count_allocations.hpp"
#include "scratch.hpp"
#include "toy.hpp"

namespace {

constexpr std::int64_t first_quiet_step = 3;
constexpr std::int64_t last_quiet_step = 9'000;

/// Returns the allocations from one quiet step to a much later one.
template <class Loop>
std::size_t allocations_in(const Loop& loop) {
  const scratch_directory scratch;
  const hl::every_steps rarely{10'000};
  toy model{};
  const std::vector<float> weights(8);
  auto session = hl::monitored_training_session(
      model, {.checkpoint_dir = scratch.path(), .save_summaries = rarely, .log_step_count = rarely},
      hl::stop_at_step{10'000}, hl::nan_guard<"loss">{}, hl::log_values<"loss", "name">{hl::every(1h)},
      hl::stop_after{8h}, hl::stop_on_signal{}, hl::progress_bar{rarely}, hl::mean_summary<"loss">{},
      hl::scheduled<"rate">{hl::warm_up(1, 100)});

  std::size_t at_first = 0;
  std::size_t at_last = 0;
  loop(session, [&](auto& step, auto&&... /*batch*/) {
    if (step.number() == first_quiet_step) at_first = allocations;
    if (step.number() == last_quiet_step) at_last = allocations;
    step.summary().histogram("weights", weights);
    return step.outputs("loss"_k = step["rate"_k], "name"_k = [] { return std::string(100, 'x'); });
  });
  if (at_first == 0 || at_last == 0) throw hl::error{"allocations were not counted"};
  return at_last - at_first;
}

}  // namespace

int main() {
  const captured_log log;
  const std::vector<int> batches(10'000);
  const auto in_train = allocations_in([](auto& session, const auto& step) { session.train(step); });
  const auto with_batches = allocations_in([&](auto& session, const auto& step) { session.train(batches, step); });
  const auto in_own_loop = allocations_in([](auto& session, const auto& step) {
    while (!session.should_stop()) session.run(step);
  });
  fmt::print("allocations: {} in train, {} with batches, {} in the user's loop\n", in_train, with_batches, in_own_loop);
  return in_train + with_batches + in_own_loop == 0 ? 0 : 1;
}
