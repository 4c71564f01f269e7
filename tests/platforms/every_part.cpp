// Instantiates the parts of hookline that the tutorial and the tour leave out, for the compilers that do not run the
// whole suite in CI. It works in the current directory, and fails if a part does not do as told.

#include <hookline/adapters/eigen.hpp>
#include <hookline/hookline.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace hl = hookline;
using namespace hl::literals;

namespace {

using weights = Eigen::Matrix<float, 2, 2>;
using named_numbers = std::map<std::string, double>;

struct model {
  BOOST_HANA_DEFINE_STRUCT(model, (weights, net), (named_numbers, extras), (std::optional<int>, best));
};

model fresh_model() { return {weights::Ones(), {}, {}}; }

auto measure(const weights& net, float target) { return hl::metrics(1, "error"_k = std::abs(net(0, 0) - target)); }

bool built_in_hooks() {
  model m = fresh_model();
  auto session = hl::monitored_training_session(
      m, {.checkpoint_dir = "hooks", .save_summaries = hl::every_steps{10}},
      hl::scheduled<"rate">{hl::warm_up(0.1, 5).cosine_to(0.01, 50)},
      hl::evaluator{hl::every_steps{10}, m.net, std::array{0.F}, measure},
      hl::reduce_on_plateau<"scale", "error">{1, hl::better::lower},
      hl::early_stopping<"error">{hl::better::lower, {.patience = 3, .weights = m.net}},
      hl::keep_best<"error">{hl::better::lower}, hl::mean_summary<"loss">{}, hl::nan_guard<"loss", "net">{},
      hl::log_values<"loss", "norm">{hl::every_steps{25}}, hl::progress_bar<"loss">{},
      hl::dumping_debugger{"dumps", hl::every_steps{25}}, hl::profiler{"hooks", hl::every_steps{25}},
      hl::stop_at_step{50});
  const auto result = session.train([&](auto& step) {
    const auto zone = step.trace("update");
    m.net *= static_cast<float>(1 - (step["rate"_k] * step["scale"_k]));
    step.summary().histogram("net", m.net);
    step.summary().scalar("corner", m.net(0, 0));
    step.summary().text("note", "all is well");
    return step.outputs("loss"_k = m.net(0, 0), "net"_k = m.net, "norm"_k = [&] { return m.net(1, 1); });
  });
  return result.finished() && m.net(0, 0) < 0.2F;
}

// Each of these spells out a type that hookline has named by now, which nvcc before 13.2 is apt to get wrong.
static_assert(std::is_same_v<hl::nan_guard<"loss", "net">::fetches, hl::keys<"loss", "net">>);
static_assert(std::is_same_v<hl::keep_best<"error">::watches, hl::keys<"error">>);
static_assert(std::is_same_v<decltype("rate"_k), hl::key<"rate">>);
static_assert(std::is_class_v<hl::resume_check<"loss", "net">>);

struct worst_error {
  using watches = hl::keys<"error">;
  double* worst;

  void after_evaluation(auto& /*session*/, const auto& metrics) const { *worst = std::max(*worst, metrics["error"_k]); }
};

struct halving {
  static model make() { return fresh_model(); }
  static float train(model& m, auto& /*step*/, float factor) { return (m.net *= factor)(0, 0); }
  static auto evaluate(const model& m, float target) { return measure(m.net, target); }
};

bool estimator() {
  double worst = 0;
  const hl::estimator halves{halving{}, "estimator"};
  halves.train_and_evaluate(std::vector{0.5F, 0.5F}, std::vector{0.F}, hl::every_steps{1}, {}, worst_error{&worst});
  return worst == 0.5;
}

bool debuggers() {
  model m = fresh_model();
  const auto take_step = [&](auto& step) {
    return step.outputs("loss"_k = m.net(0, 0) /= step.number() == 3 ? 0.F : 1.F);
  };
  static_cast<void>([&] { hl::monitored_session{m, hl::cli_debugger{}}.train(take_step); });  // It needs a terminal.
  try {
    hl::monitored_training_session(m, {.checkpoint_dir = "hunt"}, hl::nan_guard<"loss">{}).train(take_step);
  } catch (const hl::non_finite_error& failure) {
    const auto found = hl::hunt_non_finite(m, {.checkpoint_dir = "hunt", .bad_step = failure.step()}, take_step);
    return found.message.find("loss") != std::string::npos;
  }
  return false;
}

int replica(hl::replica_group& group) {
  model m = fresh_model();
  hl::sync_replicas_optimizer optimizer{group, [&](const weights& mean) { m.net -= mean; }};
  const hl::session_options options{.is_chief = group.is_chief()};
  hl::monitored_session{m, options, optimizer.make_session_run_hook(), hl::stop_at_step{4}}.train([&](auto& step) {
    weights gradients = weights::Constant(static_cast<float>(group.rank()));
    optimizer.apply_gradients(step, gradients);
  });
  return m.net(0, 0) == -1 ? 0 : 1;
}

}  // namespace

int main() try {
  return built_in_hooks() && estimator() && debuggers() && hl::thread_replicas{2}.run(replica) == 0 ? 0 : 1;
} catch (const std::exception& failure) {
  fmt::print(stderr, "every_part: {}\n", failure.what());
  return 1;
}
